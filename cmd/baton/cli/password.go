package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"
	"golang.org/x/crypto/bcrypt"
	"golang.org/x/term"
)

const maxPassword = 72 // bytes; all that bcrypt reads

func newHashPassword() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hash-password",
		Short: "Hash a password, for an account's password_hash",
		Long: `Print the bcrypt hash of a password, for an account's password_hash.

The password is the first line of standard input, so that it shows neither in the
shell's history nor in the list of processes. A terminal does not echo it.`,
		Example: "  baton hash-password\n  baton hash-password < password.txt",
	}
	cost := cmd.Flags().Int("cost", bcrypt.DefaultCost, "bcrypt's cost; each step doubles the time")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *cost < bcrypt.MinCost || *cost > bcrypt.MaxCost {
			return fmt.Errorf("--cost must be from %d to %d", bcrypt.MinCost, bcrypt.MaxCost)
		}
		password, err := readPassword(cmd)
		if err != nil {
			return err
		}
		if password == "" || len(password) > maxPassword {
			return fmt.Errorf("give a password of 1 to %d bytes on standard input", maxPassword)
		}
		hash, err := bcrypt.GenerateFromPassword([]byte(password), *cost)
		if err == nil {
			cmd.Println(string(hash))
		}
		return err
	}
	return cmd
}

func readPassword(cmd *cobra.Command) (string, error) {
	if f, ok := cmd.InOrStdin().(*os.File); ok && isatty.IsTerminal(f.Fd()) {
		return askPassword(int(f.Fd()), cmd)
	}
	lines := bufio.NewScanner(cmd.InOrStdin())
	lines.Scan()
	return strings.TrimPrefix(lines.Text(), "\ufeff"), lines.Err()
}

// askPassword reads in raw mode, so that Ctrl-C too leaves the terminal as it was.
func askPassword(fd int, cmd *cobra.Command) (string, error) {
	was, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	password, err := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{cmd.InOrStdin(), cmd.ErrOrStderr()}, "").ReadPassword("Password: ")
	if errors.Is(err, io.EOF) {
		err = errors.New("no password was given")
	}
	return password, errors.Join(err, term.Restore(fd, was))
}
