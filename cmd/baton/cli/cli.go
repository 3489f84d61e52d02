// Package cli is the baton command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/baton/baton/cmd/baton/config"
)

// errReported fails a command that has already said why.
var errReported = errors.New("reported")

// Run runs one command line, and returns its exit status. Ending ctx does what SIGTERM does.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	problems, inFile := errors.AsType[config.Problems](err)
	switch {
	case err == nil:
		return 0
	case inFile:
		fmt.Fprintf(stderr, "%v\nbaton: the configuration has %s\n", inertLines(problems.Error()), plural(len(problems), "error"))
	case !errors.Is(err, errReported):
		fmt.Fprintln(stderr, "baton:", inertLines(err.Error()))
	}
	return 1
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "baton",
		Short: "An SMS gateway: HTTP and SMPP in, SMPP out, and receipts back",
		Example: `  baton demo     # see it work, with nothing to set up
  baton init     # write baton.yaml
  baton serve    # run the gateway`,
		Version:       thisBuild().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(misused)
	root.AddCommand(
		newDemo(), newInit(), newImport(), newCheck(), newSchema(), newHashPassword(), newServe(), newReload(),
		newSend(), newEvents(), newRoute(), newCancel(), newPause(), newResume(),
		newHealth(), newStatus(), newFind(), newTree(), newTrace(),
		newLedger(), newUsage(), newErase(), newBackup(), newRestore(),
		newSMSC(), newBench(), newVersion(),
	)
	tidy(root)
	return root
}

// tidy keeps the flags in the order that they were declared, completes their values, and refuses arguments where none are declared.
func tidy(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.Flags().SortFlags = false; cmd.Args == nil {
			cmd.Args = noArguments
		}
		completeFlags(cmd)
		tidy(cmd)
	}
}

func misused(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// noArguments does not repeat what it was given, which for hash-password may be a password.
func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.Flag("config") != nil:
		return misused(cmd, fmt.Errorf("%s takes no arguments; name a file with --config", cmd.Name()))
	default:
		return misused(cmd, fmt.Errorf("%s takes no arguments", cmd.Name()))
	}
}

const defaultConfig = "baton.yaml"

func configFlag(cmd *cobra.Command) *string {
	return cmd.Flags().StringP("config", "c", cmp.Or(os.Getenv("BATON_CONFIG"), defaultConfig), "the configuration `file`; also $BATON_CONFIG")
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func loadConfig(path string) (config.Config, error) {
	c, err := config.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%w; write one with baton init, or name another with --config", err)
	}
	return c, err
}

// untilSignalled runs work with a context that the first SIGINT or SIGTERM ends. A second one ends the process.
func untilSignalled(work func(context.Context, *cobra.Command) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		signals := make(chan os.Signal, 2)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		var watcher sync.WaitGroup
		watcher.Go(func() {
			<-signals
			cancel()
			if _, again := <-signals; again {
				fmt.Fprintln(cmd.ErrOrStderr(), "baton: stopped at once by a second signal")
				os.Exit(1)
			}
		})
		defer watcher.Wait()
		defer close(signals)
		defer signal.Stop(signals)
		return work(ctx, cmd)
	}
}
