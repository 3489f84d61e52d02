// Baton is an SMS gateway: HTTP and SMPP in, SMPP out, and receipts back.
package main

import (
	"context"
	"os"

	"github.com/baton/baton/cmd/baton/cli"
)

func main() {
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
