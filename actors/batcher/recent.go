package batcher

import (
	"slices"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

// recentSize is the number of messages in each of the two generations of recent.
const recentSize = 16_384

// index finds live messages by id and by carrier key.
type index struct {
	byID  map[messages.SourceID]*messages.Message
	byKey map[messages.CarrierKey][]messages.SourceID
}

func newIndex() index {
	return index{map[messages.SourceID]*messages.Message{}, map[messages.CarrierKey][]messages.SourceID{}}
}

// recent remembers the messages that carriers took lately, so that a prompt receipt costs no read.
// It may be out of date: the version precondition finds that out.
type recent struct{ young, old index }

func newRecent() *recent { return &recent{newIndex(), newIndex()} }

func (r *recent) message(id messages.SourceID) *messages.Message {
	if m := r.young.byID[id]; m != nil {
		return m
	}
	return r.old.byID[id]
}

func (r *recent) appendWithKey(found []*messages.Message, key messages.CarrierKey) []*messages.Message {
	for _, generation := range [...]*index{&r.young, &r.old} {
		for _, id := range generation.byKey[key] {
			found = append(found, generation.byID[id])
		}
	}
	return found
}

func (r *recent) remember(m *messages.Message) {
	if r.forget(m.ID); m.Final() || !m.PartlySent() {
		return
	}
	if len(r.young.byID) >= recentSize {
		r.young, r.old = newIndex(), r.young
	}
	r.young.byID[m.ID] = m
	for _, key := range m.CarrierKeys() {
		r.young.byKey[key] = withID(r.young.byKey[key], m.ID)
	}
}

func (r *recent) forget(id messages.SourceID) {
	for _, generation := range [...]*index{&r.young, &r.old} {
		if m := generation.byID[id]; m != nil {
			generation.remove(m)
		}
	}
}

func (x *index) remove(m *messages.Message) {
	delete(x.byID, m.ID)
	for _, key := range m.CarrierKeys() {
		if rest := slices.DeleteFunc(x.byKey[key], func(id messages.SourceID) bool { return id == m.ID }); len(rest) > 0 {
			x.byKey[key] = rest
		} else {
			delete(x.byKey, key)
		}
	}
}

// withID adds an id to those under one key, which stay few even if a carrier gives every message the same id.
func withID(ids []messages.SourceID, id messages.SourceID) []messages.SourceID {
	if len(ids) >= persistence.MaxPerCarrierKey || slices.Contains(ids, id) {
		return ids
	}
	return append(ids, id)
}
