package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
)

func newServe() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long: `Run the gateway, logging to standard error.

SIGTERM or SIGINT stops it gracefully, with exit status 0. A second signal ends
it at once; whatever it had acknowledged is already in the store. SIGHUP
reloads the configuration file.`,
		Example: `  baton serve --config /etc/baton/baton.yaml
  baton serve --init
  baton serve --cpu-profile cpu.prof --profile-for 30s`,
	}
	var profiles profiles
	path, flags := configFlag(cmd), cmd.Flags()
	initialise := flags.Bool("init", false, "if the file is missing, write one with a simulated carrier, and print its credentials")
	host := flags.String("init-host", loopback, "the `address` that the listeners of such a file bind to")
	profiles.addFlags(cmd)
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) error {
		if *initialise {
			if err := newStarter(*host, true).write(*path, cmd.OutOrStdout()); err != nil && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
		c, err := loadConfig(*path)
		if err != nil {
			return err
		}
		return serve(ctx, *path, c, profiles, cmd.ErrOrStderr())
	})
	return cmd
}

func serve(ctx context.Context, path string, c config.Config, p profiles, stderr io.Writer) error {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	log := newLog(stderr, c.Log)
	finishProfiles, err := p.start(log)
	if err != nil {
		return err
	}
	defer finishProfiles()
	defer steerCollector()()
	a, err := app.Start(c, app.Options{Log: log, Version: thisBuild().Version, Load: func() (config.Config, error) { return config.Load(path) }})
	if err != nil {
		return err
	}
	log.Info().Str("version", thisBuild().Version).Str("store", c.Store.Kind()).
		Str("http", a.HTTP).Str("smpp", a.SMPP).Str("admin", a.Admin).Msg("listening")
	for ctx.Err() == nil {
		select {
		case <-hangUps:
			_, _ = a.Reload("SIGHUP") // it logs how it went
		case <-ctx.Done():
		}
	}
	log.Info().Msg("shutting down")
	finishProfiles() // first, while the heap still holds the gateway
	if err := a.Shutdown(); err != nil {
		return err
	}
	log.Info().Msg("stopped")
	return nil
}
