package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/messages"
)

// Chains implements persistence.Reader, with one step in the index for each node.
func (s *Store) Chains(ctx context.Context) ([]messages.NodeName, error) {
	return query(ctx, s, lookUps, pgx.RowTo[messages.NodeName], `
		with recursive chains (name) as (
			(select node from baton.ledger order by node limit 1)
			union all
			select (select node from baton.ledger where node > name order by node limit 1) from chains where name is not null
		)
		select name from chains where name is not null order by name`)
}
