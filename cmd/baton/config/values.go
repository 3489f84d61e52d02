package config

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/actors/routing"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// parsers read the types that have a spelling of their own. Their errors never quote the text.
var parsers = map[reflect.Type]func(string) (reflect.Value, error){
	reflect.TypeFor[bool]():              reflected(parseBool),
	reflect.TypeFor[time.Duration]():     reflected(parseDuration),
	reflect.TypeFor[Size]():              reflected(parseSize),
	reflect.TypeFor[Listen]():            reflected(parseListen),
	reflect.TypeFor[netip.Prefix]():      reflected(parseNetwork),
	reflect.TypeFor[SigningKey]():        reflected(parseSigningKey),
	reflect.TypeFor[messages.Money]():    reflected(parseMoney),
	reflect.TypeFor[messages.Country]():  reflected(parseCountry),
	reflect.TypeFor[Destination]():       reflected(parseDestination),
	reflect.TypeFor[Tariff]():            reflected(parseTariff),
	reflect.TypeFor[Weight]():            reflected(parseWeight),
	reflect.TypeFor[Clock]():             reflected(parseClock),
	reflect.TypeFor[routing.Days]():      reflected(parseDays),
	reflect.TypeFor[uint32]():            reflected(parseStatus),
	reflect.TypeFor[providers.Outcome](): reflected(parseOutcome),
}

func reflected[T any](parse func(string) (T, error)) func(string) (reflect.Value, error) {
	return func(s string) (reflect.Value, error) {
		v, err := parse(s)
		return reflect.ValueOf(v), err
	}
}

func isScalar(t reflect.Type) bool {
	return parsers[t] != nil || t.Kind() != reflect.Struct && t.Kind() != reflect.Slice && t.Kind() != reflect.Map
}

func setScalar(into reflect.Value, text string, b bounds) error {
	switch parse := parsers[into.Type()]; {
	case text == "" && !b.zero:
		return errors.New("is empty")
	case parse != nil:
		v, err := parse(strings.TrimSpace(text))
		if err == nil && v.CanInt() && v.IsZero() && !b.zero && v.Type() != reflect.TypeFor[messages.Money]() {
			err = errors.New("must be above zero")
		}
		into.Set(v)
		return err
	case into.Kind() == reflect.String:
		into.SetString(text)
		return nil
	default:
		n, err := parseNumber(strings.TrimSpace(text), !into.CanFloat(), b)
		into.Set(reflect.ValueOf(n).Convert(into.Type()))
		return err
	}
}

// parseNumber reads 010 as ten, where YAML 1.1 would read eight.
func parseNumber(s string, whole bool, b bounds) (float64, error) {
	if strings.HasPrefix(s, "0x") {
		s += "p0"
	}
	what, least, most := "number", 1.0, 1e15
	if whole {
		what = "whole number"
	}
	if b.zero {
		least = 0
	}
	if b.max > 0 {
		most = b.max
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64)
	if err == nil && n >= least && n <= most && (!whole || n == math.Trunc(n)) {
		return n, nil
	}
	if b.max == 0 {
		return 0, fmt.Errorf("must be a %s, from %.0f to 1e15", what, least)
	}
	return 0, fmt.Errorf("must be a %s, from %.0f to %.0f", what, least, most)
}

func parseMoney(s string) (messages.Money, error) {
	amount, err := messages.ParseMoney(s)
	if amount < 0 {
		err = errors.New("must not be negative")
	}
	return amount, err
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

// parseListen also takes the false that a YAML 1.1 tool writes for off.
func parseListen(s string) (Listen, error) {
	if on, err := parseBool(s); err == nil && !on {
		return Off, nil
	}
	return Listen(s), nil
}

const (
	day         = 24 * time.Hour
	maxDuration = 3650 * day
)

var days = regexp.MustCompile(`^\d+(\.\d+)?d`)

func parseDuration(s string) (time.Duration, error) {
	s = days.ReplaceAllStringFunc(strings.ReplaceAll(s, " ", ""), func(n string) string {
		count, _ := strconv.ParseFloat(strings.TrimSuffix(n, "d"), 64)
		return strconv.FormatFloat(count*day.Hours(), 'f', -1, 64) + "h"
	})
	d, err := time.ParseDuration(s)
	if err != nil || d > maxDuration || d < time.Millisecond && d != 0 {
		return 0, errors.New("must be a duration with its unit, such as 500ms, 30s, 10m, 48h or 7d, from 1ms to 3650d")
	}
	return d, nil
}

var sizeUnits = map[string]float64{"": 1, "B": 1, "kB": 1e3, "KB": 1e3, "MB": 1e6, "GB": 1e9, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}

func parseSize(s string) (Size, error) {
	number := strings.TrimRight(s, "kKMGiB")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if n *= sizeUnits[s[len(number):]]; err == nil && n >= 1 && n <= 1<<50 {
		return Size(n), nil
	}
	return 0, errors.New("must be a size, such as 256KiB, 512MiB or 2GB")
}

func parseNetwork(s string) (netip.Prefix, error) {
	p, err := netip.ParsePrefix(s)
	if address, notOne := netip.ParseAddr(s); notOne == nil {
		p, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return p, errors.New("must be an IP address or a network, such as 10.1.2.3 or 10.0.0.0/8; a host name cannot be listed")
	}
	// Addresses are compared unmapped.
	if mappedBits := 128 - 32; p.Addr().Is4In6() && p.Bits() >= mappedBits {
		p = netip.PrefixFrom(p.Addr().Unmap(), p.Bits()-mappedBits)
	}
	return p.Masked(), nil
}

// parseSigningKey holds a secret to the form and lengths that Standard Webhooks gives.
func parseSigningKey(s string) (SigningKey, error) {
	encoded, marked := strings.CutPrefix(s, "whsec_")
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !marked || err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("must be whsec_ and then 24 to 64 bytes in base64; make them with: openssl rand -base64 32")
	}
	return key, nil
}

var status = regexp.MustCompile(`^(0[xX][0-9a-fA-F]+|[1-9][0-9]*)$`)

// parseStatus refuses a leading zero, since carriers' documents spell hexadecimal that way too.
func parseStatus(s string) (uint32, error) {
	n, err := strconv.ParseUint(s, 0, 32)
	if err != nil || n == 0 || !status.MatchString(s) {
		return 0, errors.New("the key must be an error status: hexadecimal like 0x45, or decimal with no leading zero")
	}
	return uint32(n), nil
}

func parseOutcome(s string) (providers.Outcome, error) {
	switch s {
	case "throttle":
		return providers.Throttled, nil
	case "retry":
		return providers.Retry, nil
	case "delegate":
		return providers.Delegate, nil
	case "reject":
		return providers.Reject, nil
	}
	return 0, errors.New("must be throttle, retry, delegate or reject")
}
