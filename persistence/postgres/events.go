package postgres

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// eventsPerRow keeps a row within a page, and a short read from fetching a whole commit's events.
const eventsPerRow = 32

// stream is what a commit adds to one account's events.
type stream struct {
	index  int64 // among the commit's streams, from 1
	events []*messages.Event
}

func (a *arguments) addEventsAndNotices(batch *persistence.Batch, dropped []int) {
	streams := map[messages.AccountName]*stream{}
	for _, u := range batch.Kept(dropped) {
		for _, e := range u.Events {
			if streams[e.Account] == nil {
				streams[e.Account] = new(stream)
			}
		}
	}
	accounts := slices.Sorted(maps.Keys(streams))
	for i, account := range accounts {
		streams[account].index = int64(i + 1)
	}
	for _, u := range batch.Kept(dropped) {
		offsets := map[messages.EventID]int{}
		for _, e := range u.Events {
			s := streams[e.Account]
			offsets[e.ID], s.events = len(s.events), append(s.events, e)
		}
		for _, n := range u.Notices {
			if offset, among := offsets[n.Event.ID]; among {
				a.addNotice(n, streams[n.Event.Account].index, int64(offset))
			} else {
				a.addNotice(n, 0, int64(n.Event.Cursor))
			}
		}
	}
	for _, account := range accounts {
		a.addStream([]byte(account), streams[account])
	}
}

// addNotice takes its cursor as an offset into one of the commit's streams, or whole with stream 0.
func (a *arguments) addNotice(n *messages.Notice, stream, offset int64) {
	a.noticeStreams.add(stream)
	a.noticeOffsets.add(offset)
	a.addPlace(&a.noticePlaces, n.Place.Queue, n.Position())
	a.noticeRecords.addRecord(n.AppendRecord)
}

func (a *arguments) addStream(account []byte, s *stream) {
	a.streamAccounts.add(account)
	a.streamCounts.add(int64(len(s.events)))
	last := -1
	for row := range slices.Chunk(s.events, eventsPerRow) {
		last += len(row)
		a.eventStreams.add(s.index)
		a.eventOffsets.add(int64(last))
		a.eventAccounts.add(account)
		a.eventBlocks.addRecord(func(block []byte) []byte {
			for _, e := range row {
				block = messages.AppendEvent(block, e)
			}
			return block
		})
	}
}

const streamEndsSQL = `
	select coalesce((select last from baton.streams where account = a.account), (select origin from baton.format where one))
	from unnest($1::bytea[]) with ordinality a (account, n) order by n`

// StreamEnds implements persistence.Reader.
func (s *Store) StreamEnds(ctx context.Context, accounts []messages.AccountName) ([]messages.Cursor, error) {
	names := make([][]byte, len(accounts))
	for i, account := range accounts {
		names[i] = []byte(account)
	}
	return query(ctx, s, lookUps, func(row pgx.CollectableRow) (messages.Cursor, error) {
		return messages.Cursor(readBigint(row, 0)), nil
	}, streamEndsSQL, names)
}

// The rows that hold the events after a cursor, and one without a block that has the stream's last cursor.
const eventsSQL = `
	select coalesce((select last from baton.streams where account = $1), origin), null from baton.format
	union all (
		select last, block from baton.events
		where account = $1 and last > $2
			and last < (select last from baton.events where account = $1 and last > $2 order by last limit 1) + $3
		order by last
	)`

// Events implements persistence.Reader.
func (s *Store) Events(ctx context.Context, account messages.AccountName, after messages.Cursor, limit int) ([]messages.Event, error) {
	limit = min(max(limit, 0), math.MaxInt32-eventsPerRow)
	var end messages.Cursor
	rows, err := query(ctx, s, lookUps, func(row pgx.CollectableRow) ([]messages.Event, error) {
		last, block := messages.Cursor(readBigint(row, 0)), row.RawValues()[1]
		if block == nil {
			end = last
		}
		return messages.ReadEvents(block, last)
	}, eventsSQL, []byte(account), int64(after), limit+eventsPerRow)
	if err != nil {
		return nil, err
	}
	events, gone := slices.Concat(rows...), end
	if len(events) > 0 {
		gone = events[0].Cursor - 1
	}
	if after != 0 {
		if after < gone || after > end {
			return nil, fmt.Errorf("%w: %d, where the stream is at %d", persistence.ErrCursorGone, after, end)
		}
		events = events[after-gone:]
	}
	return events[:min(limit, len(events))], nil
}
