package embedded

import (
	"slices"

	"github.com/baton/baton/messages"
)

// The archive is in order of shelf time: when a message's id was issued, plus its age when it finished, rounded up
// to a rung of the ladder. So one range delete trims it, and trying each rung finds a message without an index.
//
// The ladder is in microseconds: 4 s, then a quarter more each time, as far as the times that an id can hold.
// It is part of the stored format.
var ladder = func() (rungs []messages.Instant) {
	for rung := messages.Instant(4_000_000); rung < 1<<60; rung += rung / 4 {
		rungs = append(rungs, rung)
	}
	return rungs
}()

func shelfTime(m *messages.Message) messages.Instant {
	issued := m.ID.Issued()
	rung, _ := slices.BinarySearch(ladder, m.ChangedAt()-issued)
	return issued + ladder[min(rung, len(ladder)-1)]
}

// archived fills in found[i] for each i in missing whose message is in the archive.
func (v *view) archived(ids []messages.SourceID, missing []int, found []*messages.Message) {
	if len(missing) == 0 {
		return
	}
	key, stocked := v.last(archiveTable.all())
	if !stocked {
		return
	}
	newest := v.fields(key).instant()
	for _, rung := range ladder {
		missing = slices.DeleteFunc(missing, func(i int) bool {
			shelf := ids[i].Issued() + rung
			if shelf > newest {
				return true
			}
			record, there := v.get(archiveKey(v.buf, shelf, ids[i]))
			if there {
				found[i] = v.message(record)
			}
			return there
		})
	}
}
