package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/spf13/cobra"
)

// table is an export whose flags go to the gateway as they are, so that only it has to understand them.
type table struct {
	cmd   *cobra.Command
	query url.Values
}

func newTable(cmd *cobra.Command) *table {
	t := &table{cmd, url.Values{}}
	t.parameter("format", "`jsonl`, the default, or csv")
	t.parameter("from", "the first month, day or `time`: 2027-01, 2027-01-31, '2027-01-31 18:00', today or yesterday")
	t.parameter("to", "the last month or day, which is included, or the `time` to stop before")
	t.parameter("tz", "the time `zone`, such as Europe/Berlin or +02:00; the default is UTC")
	return t
}

func (t *table) parameter(name, usage string) {
	t.cmd.Flags().Func(name, usage, func(value string) error {
		t.query.Add(name, value)
		return nil
	})
}

func (t *table) print(ctx context.Context, connect func() (*remote, error), path string) error {
	r, err := connect()
	if err != nil {
		return err
	}
	rows, err := r.open(ctx, http.MethodGet, path+"?"+t.query.Encode(), nil)
	if err != nil {
		return err
	}
	defer rows.Close()
	if _, err = io.Copy(t.cmd.OutOrStdout(), rows); err != nil {
		return fmt.Errorf("the output is incomplete, so discard it; the gateway's log may say why (%w)", err)
	}
	return nil
}
