package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/persistence/backup"
)

func newBackup() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the embedded store to one file, while the gateway runs",
		Long: `Save everything that the embedded store holds at one moment, while traffic goes on. With - for FILE it goes to standard output.
The file holds phone numbers and message text, and not the configuration. For PostgreSQL, use pg_dump.`,
		Example: `  baton backup monday.baton
  baton backup --data-dir /var/lib/baton move.baton   # of a stopped gateway, so that a move loses nothing`,
		Args: oneFile,
	}
	dataDir := cmd.Flags().String("data-dir", "", "read this `directory` of a stopped gateway, and ask no running one")
	force := cmd.Flags().Bool("force", false, "replace FILE if it exists, once the new one is whole")
	asJSON := jsonFlag(cmd)
	connect := adminFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("data-dir", "url")
	cmd.RunE = untilSignalled(func(ctx context.Context, cmd *cobra.Command) (err error) {
		var summary backup.Summary
		save := func(to io.Writer) (err error) {
			summary, err = saveBackup(ctx, to, func() (io.ReadCloser, error) {
				if cmd.Flags().Changed("data-dir") {
					return readStopped(ctx, *dataDir, storeLog(cmd)), nil
				}
				return download(ctx, connect)
			})
			return err
		}
		report := cmd.OutOrStdout()
		if path := cmd.Flags().Arg(0); path == "-" {
			report, err = cmd.ErrOrStderr(), writeUnseen(cmd.OutOrStdout(), save)
		} else {
			err = writeWhole(path, *force, save)
		}
		if err != nil {
			return err
		}
		return printSummary(report, "saved", summary, *asJSON)
	})
	return cmd
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return misused(cmd, errors.New("name one backup file"))
	}
	return nil
}

func storeLog(cmd *cobra.Command) zerolog.Logger {
	return newLog(cmd.ErrOrStderr(), config.Log{Level: zerolog.LevelErrorValue, Format: config.LogAuto})
}

// saveBackup checks the backup as it passes, so that what is saved is known to be whole.
func saveBackup(ctx context.Context, to io.Writer, open func() (io.ReadCloser, error)) (backup.Summary, error) {
	from, err := open()
	if err != nil {
		return backup.Summary{}, err
	}
	defer from.Close()
	return backup.Check(ctx, io.TeeReader(from, to))
}

func download(ctx context.Context, connect func() (*remote, error)) (io.ReadCloser, error) {
	r, err := connect()
	if err != nil {
		return nil, fmt.Errorf("%w; for a stopped gateway, use --data-dir", err)
	}
	return r.open(ctx, http.MethodPost, "/admin/backup", nil)
}

// stoppedBackup is a backup that is written as it is read.
type stoppedBackup struct {
	*io.PipeReader
	ended chan struct{}
}

func readStopped(ctx context.Context, dataDir string, log zerolog.Logger) io.ReadCloser {
	r, w := io.Pipe()
	b := stoppedBackup{r, make(chan struct{})}
	go func() {
		defer close(b.ended)
		w.CloseWithError(app.BackupStopped(ctx, dataDir, w, log))
	}()
	return b
}

func (b stoppedBackup) Close() error {
	err := b.PipeReader.Close()
	<-b.ended
	return err
}

func writeUnseen(to io.Writer, write func(io.Writer) error) error {
	if f, isFile := to.(*os.File); isFile && term.IsTerminal(int(f.Fd())) {
		return errors.New("a backup is not for a terminal; name a file, or pipe it")
	}
	return write(to)
}

// writeWhole gives a private file its name only when all of it is on the disk.
func writeWhole(path string, replace bool, write func(io.Writer) error) error {
	if old, err := os.Lstat(path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; name one, or use - for standard output", path)
	} else if err == nil && !replace {
		return fmt.Errorf("%s exists; choose another name, or replace it with --force", path)
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.partial")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func printSummary(w io.Writer, verb string, s backup.Summary, asJSON bool) error {
	if asJSON {
		return printJSON(w, s)
	}
	_, err := fmt.Fprintf(w, "%s the backup of %s (%s): %s, %s, %s, %s and %s\n", verb, s.Taken.UTC().Format(time.RFC3339), plural(s.Bytes, "byte"),
		plural(s.Live, "live message"), plural(s.Archived, "finished message"), plural(s.Notices, "notice"), plural(s.Events, "event"), plural(s.Blocks, "ledger block"))
	return err
}
