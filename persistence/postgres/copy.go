package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	copyHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00" // the signature, no flags, no extension
	copyStep   = 1 << 20
)

// copier fills tables with COPY, in its binary format, and holds up to copyStep for each.
type copier struct {
	ctx     context.Context
	conn    *pgconn.PgConn
	pending map[copyTarget][]byte
}

// copyTarget is a table and its columns.
type copyTarget string

// add takes nil for null.
func (c *copier) add(to copyTarget, columns ...[]byte) error {
	rows := c.pending[to]
	if len(rows) == 0 {
		rows = append(rows, copyHeader...)
	}
	rows = binary.BigEndian.AppendUint16(rows, uint16(len(columns)))
	for _, value := range columns {
		if value == nil {
			rows = append(rows, "\xff\xff\xff\xff"...)
		} else {
			rows = append(binary.BigEndian.AppendUint32(rows, uint32(len(value))), value...)
		}
	}
	if c.pending[to] = rows; len(rows) < copyStep {
		return nil
	}
	return c.send(to)
}

func (c *copier) send(to copyTarget) error {
	rows := c.pending[to]
	if c.pending[to] = rows[:0]; len(rows) == 0 {
		return nil
	}
	if _, err := c.conn.CopyFrom(c.ctx, bytes.NewReader(append(rows, 0xFF, 0xFF)), "copy baton."+string(to)+" from stdin (format binary)"); err != nil {
		return fmt.Errorf("PostgreSQL: %w", err)
	}
	return nil
}

func (c *copier) flush() error {
	for to := range c.pending {
		if err := c.send(to); err != nil {
			return err
		}
	}
	return nil
}
