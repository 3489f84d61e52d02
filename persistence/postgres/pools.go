package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// lane is a kind of call. Each has its own pool, so that none waits for another's connections.
type lane int

const (
	commits lane = iota
	leases
	scans   // the reads that the journal makes between commits
	upkeep  // trimming and vacuuming
	lookUps // the reads that clients can cause
	lanes
)

const (
	laneConns   = 2 // one at work, and one for when that is being given up on
	oldestMajor = 15

	// farewell is the time a closing connection gets to cancel its statement. Left alone, pgx waits
	// 15 s for a server that does not answer, and the connection keeps its place in the pool.
	farewell  = 250 * time.Millisecond
	hangUpKey = "hang up"
)

// The tables swing between empty and millions of rows faster than their statistics, so every statement is
// written for one index and planned once. The keep-alives let the server drop the sessions of a vanished node.
const sessionSettings = `
	set plan_cache_mode = force_generic_plan; set enable_seqscan = off; set enable_bitmapscan = off;
	set jit = off; set max_parallel_workers_per_gather = 0;
	set default_transaction_isolation = 'read committed';
	set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 4`

var errOldServer = fmt.Errorf("the store needs PostgreSQL %d or later", oldestMajor)

type pools [lanes]*pgxpool.Pool

func newPools(base *pgxpool.Config) (p pools, err error) {
	for l := range lanes {
		config := base.Copy()
		config.BeforeConnect, config.AfterConnect, config.BeforeClose = beforeConnect, afterConnect, beforeClose
		if l != lookUps {
			config.MaxConns, config.MinConns, config.MinIdleConns = laneConns, 0, 0
		}
		if p[l], err = pgxpool.NewWithConfig(context.Background(), config); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (p *pools) close() {
	var closing sync.WaitGroup
	for _, pool := range p {
		closing.Go(pool.Close)
	}
	closing.Wait()
}

func beforeConnect(_ context.Context, config *pgx.ConnConfig) error {
	line, hangUp := context.WithCancel(context.Background())
	config.DialFunc = dialWithin(line, config.DialFunc)
	config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		conn.CustomData()[hangUpKey] = hangUp
		return nil
	}
	return nil
}

// dialWithin makes sockets that close when line ends.
func dialWithin(line context.Context, dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(line, cancel)()
		socket, err := dial(ctx, network, address)
		if err == nil {
			context.AfterFunc(line, func() { socket.Close() })
		}
		return socket, err
	}
}

func afterConnect(ctx context.Context, conn *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, conn.Config().ConnectTimeout)
	defer cancel()
	err := checkServer(conn.PgConn().ParameterStatus("server_version"))
	if err == nil {
		_, err = conn.Exec(ctx, sessionSettings)
	}
	if err != nil {
		beforeClose(conn)
	}
	return err
}

func beforeClose(conn *pgx.Conn) {
	time.AfterFunc(farewell, conn.PgConn().CustomData()[hangUpKey].(context.CancelFunc))
}

// checkServer takes a version such as "15.4 (Debian 15.4-1)" or "18beta1".
func checkServer(version string) error {
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil || major < oldestMajor {
		return fmt.Errorf("%w, and the server's version is %s", errOldServer, strconv.Quote(version))
	}
	return nil
}

// use runs a call on one of a lane's connections, once the schema is ready.
func (s *Store) use(ctx context.Context, l lane, call func(*pgx.Conn) error) error {
	if err := s.prepare(ctx); err != nil {
		return err
	}
	return s.borrow(ctx, l, call)
}

func (s *Store) borrow(ctx context.Context, l lane, call func(*pgx.Conn) error) error {
	conn, err := s.pools[l].Acquire(ctx)
	if err != nil {
		return fmt.Errorf("no connection to PostgreSQL: %w", err)
	}
	defer conn.Release()
	if err = call(conn.Conn()); err != nil {
		s.distrust(l, conn.Conn(), err)
		return fmt.Errorf("PostgreSQL: %w", err)
	}
	return nil
}

// distrust drops whatever may share the cause of an error, so that the next call does not meet it again.
// No statement fails in ordinary use.
func (s *Store) distrust(l lane, conn *pgx.Conn, err error) {
	_, refused := errors.AsType[*pgconn.PgError](err)
	switch {
	case errors.Is(err, context.Canceled):
	case errors.Is(err, context.DeadlineExceeded):
		s.pools[l].Reset()
	case conn.IsClosed():
		for _, pool := range s.pools {
			pool.Reset()
		}
	case refused: // the server may have become a standby, or the schema may have changed
		s.pools[l].Reset()
		s.ready.Store(false)
	}
}

func (s *Store) exec(ctx context.Context, l lane, sql string, args ...any) error {
	return s.use(ctx, l, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql, args...)
		return err
	})
}

// query reads each row of a statement into a value.
func query[T any](ctx context.Context, s *Store, l lane, read pgx.RowToFunc[T], sql string, args ...any) (values []T, err error) {
	err = s.use(ctx, l, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, sql, args...) // the rows carry the error
		values, err = pgx.AppendRows(values, rows, read)
		return err
	})
	return values, err
}
