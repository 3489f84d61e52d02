package app

import (
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/baton/baton/actors"
	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

var errNoSource = errors.New("this gateway was started without a file to reload")

// Reload takes the configuration from Options.Load, and applies what can change while the gateway runs.
// After an error nothing has changed. It returns the keys whose changes wait for a restart.
func (a *App) Reload(by actors.Operator) (needRestart []string, err error) {
	a.changing.Lock()
	defer a.changing.Unlock()
	if needRestart, err = a.reload(by); err != nil {
		a.options.Log.Error().Err(err).Msg("the configuration was not reloaded, and the gateway goes on as before")
	} else if a.options.Log.Info().Str("by", string(by)).Msg("reloaded the configuration"); len(needRestart) > 0 {
		a.options.Log.Warn().Strs("keys", needRestart).Msg("these settings have changed, and take effect only at a restart")
	}
	return needRestart, err
}

func (a *App) reload(by actors.Operator) ([]string, error) {
	if a.options.Load == nil {
		return nil, errNoSource
	} else if a.closed {
		return nil, errors.New("the gateway has shut down")
	}
	c, err := a.options.Load()
	if err == nil {
		c, err = a.prepare(c)
	}
	if err != nil {
		return nil, err
	}
	certificates, err := certificatesOf(&c)
	if err != nil {
		return nil, err
	}
	settings, err := a.settings(&c)
	if err != nil {
		return nil, err
	}
	for key, secure := range certificates {
		if current := a.certificates[key]; current != nil && secure != nil {
			current.Store(secure)
		}
	}
	a.tokens.Set(tokensOf(&c.Admin))
	a.Gateway.Reload(by, settings)
	a.sockets.DropRevoked()
	a.warn(&c)
	return changedKeys(fixedPart(a.config), fixedPart(c)), nil
}

// prepare checks a configuration, and fills in its defaults.
func (a *App) prepare(c config.Config) (config.Config, error) {
	if err := c.Check(slices.Collect(maps.Keys(a.options.Providers))...); err != nil {
		return c, err
	}
	if a.options.Store != nil {
		c.Store = config.Embedded // so that the memory store's limits and warning do not apply
	}
	return c.WithDefaults(), nil
}

func (a *App) warn(c *config.Config) {
	for _, warning := range c.Warnings() {
		a.options.Log.Warn().Msg(warning)
	}
}

// settings is the last thing that can fail, since it notes which providers are in use.
func (a *App) settings(c *config.Config) (actors.Settings, error) {
	version, err := routesVersion(c)
	if err != nil {
		return actors.Settings{}, err
	}
	destinations, err := a.destinations(c)
	return actors.Settings{
		Accounts: accountsOf(c), Inbound: inboundRulesOf(c.Accounts), Lanes: lanesOf(c.Lanes), Blocked: c.Block.Table(),
		Destinations: destinations, Matching: matchingOf(c.Providers), Costs: costsOf(c.Providers), Routes: rulesOf(c.Routes), RoutesVersion: version,
		Limits: gate.Limits{Pending: c.Limits.Pending, PendingPerAccount: c.Limits.PendingPerAccount},
	}, err
}

func routesVersion(c *config.Config) (string, error) {
	basis := struct {
		Routes []config.Route
		Costs  map[messages.ProviderName]config.Tariff
	}{c.Routes, map[messages.ProviderName]config.Tariff{}}
	for _, p := range c.Providers {
		basis.Costs[p.Name] = p.Costs
	}
	digest := sha256.New()
	err := json.MarshalWrite(digest, &basis, jsonv1.DefaultOptionsV1())
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

func certificatesOf(c *config.Config) (map[config.Key]*tls.Config, error) {
	loaded := map[config.Key]*tls.Config{}
	for key, files := range map[config.Key]*config.ListenerTLS{"http": c.HTTP.TLS, "smpp": c.SMPP.TLS, "admin": c.Admin.TLS} {
		var err error
		if loaded[key], err = files.Load(); err != nil {
			return nil, fmt.Errorf("%s.tls: %w", key, err)
		}
	}
	return loaded, nil
}

// fixedPart blanks what a reload applies. Of a listener's TLS, only whether it has any is fixed.
func fixedPart(c config.Config) config.Config {
	c.Accounts, c.Providers, c.Routes, c.Lanes, c.Block, c.Callbacks.Allow = nil, nil, nil, nil, nil, nil
	c.Limits, c.Admin = config.Limits{Memory: c.Limits.Memory}, config.Admin{Listen: c.Admin.Listen, TLS: c.Admin.TLS}
	for _, files := range []**config.ListenerTLS{&c.HTTP.TLS, &c.SMPP.TLS, &c.Admin.TLS} {
		if *files != nil {
			*files = new(config.ListenerTLS)
		}
	}
	return c
}

func changedKeys(was, is config.Config) (keys []string) {
	for field, value := range reflect.ValueOf(was).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(is).FieldByIndex(field.Index).Interface()) {
			key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
			keys = append(keys, key)
		}
	}
	return keys
}
