package actors

import (
	"context"
	"errors"
	"io"
)

// ErrNoBackup is the answer of a store that has backups of its own.
var ErrNoBackup = errors.New("only the embedded store is backed up this way; for PostgreSQL use pg_dump or a physical backup, as docs/backup.md describes")

// Backup writes all that is durable at one moment, while traffic goes on.
func (g *Gateway) Backup(ctx context.Context, to io.Writer) error {
	if g.config.Backup == nil {
		return ErrNoBackup
	}
	return g.config.Backup(ctx, to)
}
