package bench

import (
	"context"
	"fmt"
	"net"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/ingress/frames"
	"github.com/baton/baton/ingress/websocket"
)

const idleAtOnce = 32 // connections being opened

// crowd is WebSocket connections that subscribe, and then only listen.
type crowd struct {
	listening sync.WaitGroup
	dropped   atomic.Int64
}

// gather returns once all have subscribed. They stay until ctx ends.
func (c *crowd) gather(ctx context.Context, t Target, n int) error {
	opening, failed := errgroup.WithContext(ctx)
	opening.SetLimit(idleAtOnce)
	for i := 0; i < n && failed.Err() == nil; i++ {
		opening.Go(func() error {
			if err := c.join(ctx, t, t.HTTP[i%len(t.HTTP)]); err != nil {
				return fmt.Errorf("idle connection %d of %d: %w", i+1, n, err)
			}
			return nil
		})
	}
	return opening.Wait()
}

func (c *crowd) join(ctx context.Context, t Target, address string) error {
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return err
	}
	conn, err := websocket.Dial(ctx, over(socket, t.IdleAccount, t.Password))
	if err != nil {
		_ = socket.Close()
		return err
	}
	if err = conn.Subscribe(""); err == nil {
		err = skipTo(conn, frames.Subscribed)
	}
	if err != nil {
		conn.Close()
		return err
	}
	c.listening.Go(func() {
		defer conn.Close()
		if _ = skipTo(conn, frames.Error); ctx.Err() == nil {
			c.dropped.Add(1)
		}
	})
	return nil
}

func skipTo(conn *websocket.Client, wanted frames.Type) error {
	for {
		f, err := conn.Receive()
		if err == nil {
			err = f.Err()
		}
		if err != nil || f.Type == wanted {
			return err
		}
	}
}
