package postgres

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// arguments are the arrays of the commit procedure, under its names for them.
// Those whose rows it locks in turn are sorted.
type arguments struct {
	dropped bigints

	oldIDs        uuids
	oldVersions   bigints
	settledPlaces byteas

	claimKeys                   uuids
	claimExpiries               bigints
	claimValues, replacedClaims byteas

	counterNames                                                   byteas
	counterCeilings, counterChanges, counterNeeds, counterExpiries bigints

	rowKeys, rowValues, removedKeys byteas

	liveIDs                               uuids
	liveVersions, liveDeadlines, liveKeys bigints
	livePlaces, liveRecords               byteas

	finalIDs     uuids
	finalTimes   bigints
	finalRecords byteas

	oldPartKeys, newPartKeys byteas

	streamAccounts byteas
	streamCounts   bigints

	eventStreams, eventOffsets bigints
	eventAccounts, eventBlocks byteas

	noticeStreams, noticeOffsets bigints
	noticePlaces, noticeRecords  byteas

	depthQueues, depthChanges bigints
	depthNames                byteas

	queues map[messages.QueueName]queueKey // spares a hash for each row
}

// params returns the procedure's parameters, and leaves the arrays empty.
func (a *arguments) params(batch *persistence.Batch) [][]byte {
	block := &batch.Block
	return [][]byte{
		[]byte(batch.Lease.Node), bigint(int64(batch.Lease.Epoch)),
		bigint(int64(block.Number)), bigint(int64(block.At)), block.Hash[:], block.Entries, a.dropped.param(),
		a.oldIDs.param(), a.oldVersions.param(),
		a.settledPlaces.param(),
		a.claimKeys.param(), a.claimExpiries.param(), a.claimValues.param(), a.replacedClaims.param(),
		a.counterNames.param(), a.counterCeilings.param(), a.counterChanges.param(), a.counterNeeds.param(), a.counterExpiries.param(),
		a.rowKeys.param(), a.rowValues.param(), a.removedKeys.param(),
		a.liveIDs.param(), a.liveVersions.param(), a.liveDeadlines.param(), a.liveKeys.param(), a.livePlaces.param(), a.liveRecords.param(),
		a.finalIDs.param(), a.finalTimes.param(), a.finalRecords.param(),
		a.oldPartKeys.param(), a.newPartKeys.param(),
		a.streamAccounts.param(), a.streamCounts.param(),
		a.eventStreams.param(), a.eventOffsets.param(), a.eventAccounts.param(), a.eventBlocks.param(),
		a.noticeStreams.param(), a.noticeOffsets.param(), a.noticePlaces.param(), a.noticeRecords.param(),
		a.depthQueues.param(), a.depthChanges.param(), a.depthNames.param(),
	}
}

func (a *arguments) fill(batch *persistence.Batch, dropped []int) {
	a.queues = map[messages.QueueName]queueKey{}
	for _, unit := range dropped {
		a.dropped.add(int64(unit))
	}
	changes := make([]persistence.Change, 0, len(batch.Units))
	var claims []persistence.Claim
	for _, u := range batch.Kept(dropped) {
		changes, claims = append(changes, u.Changes...), append(claims, u.Claims...)
		for _, n := range u.Settled {
			a.addPlace(&a.settledPlaces, n.Place.Queue, n.Position())
		}
	}
	a.addChanges(changes)
	a.addClaims(claims)
	a.addCounters(batch, dropped)
	a.addRows(batch.Rows(dropped))
	a.addEventsAndNotices(batch, dropped)
	a.addDepths(batch.Moves(dropped))
}

func (a *arguments) queue(name messages.QueueName) queueKey {
	key, known := a.queues[name]
	if !known {
		key = keyOfQueue(name)
		a.queues[name] = key
	}
	return key
}

func (a *arguments) addPlace(to *byteas, queue messages.QueueName, position messages.Position) {
	p := a.queue(queue).at(position)
	to.add(p[:])
}

func (a *arguments) addChanges(changes []persistence.Change) {
	slices.SortFunc(changes, func(x, y persistence.Change) int { return bytes.Compare(x.New.ID[:], y.New.ID[:]) })
	var had, has []int64
	for _, c := range changes {
		had, has = had[:0], carrierHashes(has[:0], c.New)
		if c.Old != nil {
			a.oldIDs.add(c.Old.ID)
			a.oldVersions.add(int64(c.Old.Version))
			if len(c.Old.Parts) > 1 {
				had = carrierHashes(had, c.Old)
			}
		}
		addPartKeys(&a.oldPartKeys, c.New.ID, had, has)
		addPartKeys(&a.newPartKeys, c.New.ID, has, had)
		if c.New.Final() {
			a.addFinal(c.New)
		} else {
			a.addLive(c.New, has)
		}
	}
}

// addPartKeys adds the rows that one version of a message has in part_keys and the other has not.
// The first hash of each is in the message's own row.
func addPartKeys(to *byteas, id messages.SourceID, hashes, other []int64) {
	for _, hash := range hashes[min(1, len(hashes)):] {
		if i, found := slices.BinarySearch(other, hash); !found || i == 0 {
			entry := partKey(hash, id)
			to.add(entry[:])
		}
	}
}

func (a *arguments) addLive(m *messages.Message, carrierHashes []int64) {
	a.liveIDs.add(m.ID)
	a.liveVersions.add(int64(m.Version))
	a.liveRecords.addRecord(m.AppendRecord)
	if m.Deadline == 0 {
		a.liveDeadlines.addNull()
	} else {
		a.liveDeadlines.add(int64(m.Deadline))
	}
	if len(carrierHashes) == 0 {
		a.liveKeys.addNull()
	} else {
		a.liveKeys.add(carrierHashes[0])
	}
	if m.Place.Queue == "" {
		a.livePlaces.addNull()
	} else {
		a.addPlace(&a.livePlaces, m.Place.Queue, m.Position())
	}
}

func (a *arguments) addFinal(m *messages.Message) {
	a.finalIDs.add(m.ID)
	a.finalTimes.add(int64(m.ChangedAt()))
	a.finalRecords.addRecord(m.AppendRecord)
}

// addClaims sorts by the key itself. Any order prevents deadlock, as long as every node uses it.
func (a *arguments) addClaims(claims []persistence.Claim) {
	slices.SortFunc(claims, func(x, y persistence.Claim) int { return cmp.Compare(x.Key, y.Key) })
	for _, c := range claims {
		key := keyOfClaim(c.Key)
		a.claimKeys.add(key)
		a.claimExpiries.add(int64(c.Expires))
		a.claimValues.add(c.Value)
		if len(c.Replaces) > 0 {
			a.replacedClaims.add(append(key[:], c.Replaces...))
		}
	}
}

func (a *arguments) addDepths(moves persistence.Depths) {
	type move struct {
		name messages.QueueName
		by   int64
	}
	// By key, because names that share one must be one row, or the statement would fail.
	rows := make(map[queueKey]move, len(moves))
	for name, by := range moves {
		key := a.queue(name)
		rows[key] = move{name, rows[key].by + by}
	}
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		a.depthQueues.add(int64(key))
		a.depthChanges.add(rows[key].by)
		a.depthNames.add([]byte(rows[key].name))
	}
}
