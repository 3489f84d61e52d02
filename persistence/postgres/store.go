// Package postgres is the store that several nodes share, on PostgreSQL 15 and later.
//
// Every write is one call of a procedure that commits before it answers, so a node that freezes
// or is cut off holds no lock. The tables and procedures are in the migrations folder.
package postgres

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"

	"github.com/baton/baton/persistence"
)

// firstTry is how long Open waits for the database before it leaves the rest to later calls.
const firstTry = 5 * time.Second

// Store implements persistence.Store and persistence.Membership.
type Store struct {
	log    zerolog.Logger
	config *pgx.ConnConfig
	pools  pools

	ready     atomic.Bool   // the schema is known to suit this release
	preparing chan struct{} // a lock that can be waited for under a context
	renewals  atomic.Int64

	churn      churn
	stop       context.CancelFunc
	background sync.WaitGroup
}

var (
	_ persistence.Store      = (*Store)(nil)
	_ persistence.Membership = (*Store)(nil)
)

// Open connects and migrates. It fails for a malformed URL, a server that is too old and a schema that is too new.
// Any other trouble is left to later calls, each of which tries again and says what is wrong.
func Open(ctx context.Context, url string, log zerolog.Logger) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	s := &Store{log: log, config: config.ConnConfig, preparing: make(chan struct{}, 1), churn: churn{due: make(chan struct{}, 1)}}
	if s.pools, err = newPools(config); err != nil {
		return nil, err
	}
	s.renewals.Store(time.Now().UnixNano())
	life, stop := context.WithCancel(context.Background())
	s.stop = stop
	s.background.Go(func() { s.keepVacuuming(life) })

	ctx, cancel := context.WithTimeout(ctx, firstTry)
	defer cancel()
	if err := s.prepare(ctx); errors.Is(err, errOldServer) || errors.Is(err, persistence.ErrNewerFormat) {
		return nil, errors.Join(err, s.Close())
	} else if err != nil {
		log.Warn().Err(err).Msg("waiting for the database")
	}
	return s, nil
}

// Check implements persistence.Store. PostgreSQL does not tell its clients how much room it has left.
func (s *Store) Check(context.Context) error { return nil }

// Close waits for the calls under way, and closes the connections.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	s.pools.close()
	return nil
}
