// Example embeds Baton with a provider, a gate filter and an observer of its own.
// It serves the usual APIs, shows each message on the terminal in place of a handset, and says how each one ended.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/rs/zerolog"

	"github.com/baton/baton/actors/gate"
	"github.com/baton/baton/actors/observer"
	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, "127.0.0.1:8080", os.Stdout)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

// run serves until ctx ends.
func run(ctx context.Context, listen config.Listen, out io.Writer) error {
	screen := log.New(out, "", 0)
	gateway, err := app.Start(config.Config{
		Store:    config.Memory,
		HTTP:     config.HTTP{Listen: listen},
		SMPP:     config.SMPPServer{Listen: config.Off},
		Accounts: []config.Account{{Name: "app", Password: "example"}},
		Routes:   []config.Route{{Providers: []messages.ProviderName{"terminal"}}},
	}, app.Options{
		Providers: map[messages.ProviderName]providers.Provider{"terminal": terminal{screen}},
		Filters:   []gate.Filter{noShorteners},
		Observers: map[string]observer.Observer{"endings": endings(screen)},
		Log:       zerolog.New(os.Stderr).Level(zerolog.WarnLevel),
	})
	if err != nil {
		return err
	}
	if gateway.AwaitReady(ctx) == nil {
		screen.Printf("listening on http://%s", gateway.HTTP)
	}
	<-ctx.Done()
	return gateway.Shutdown()
}

// noShorteners refuses links through public shorteners, which carriers take for spam.
func noShorteners(r *messages.Request) *messages.Refusal {
	text := strings.ToLower(messages.TextOf([]*messages.Content{&r.Content}))
	for _, host := range []string{"bit.ly", "tinyurl.com"} {
		if strings.Contains(text, host+"/") {
			return &messages.Refusal{Code: messages.Invalid, Field: messages.FieldText, Detail: fmt.Sprintf("must not link through %s", host)}
		}
	}
	return nil
}

// endings reports each message's final state, once that has committed.
func endings(screen *log.Logger) observer.Observer {
	return func(t observer.Transition) {
		if t.Final() {
			screen.Printf("%s %s", t.ID, t.State)
		}
	}
}
