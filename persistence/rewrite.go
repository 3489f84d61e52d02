package persistence

import "github.com/baton/baton/messages"

// EditRecord applies an edit to a message as it is stored.
func EditRecord(record []byte, edit func(*messages.Message)) ([]byte, error) {
	m, err := messages.ReadMessage(record)
	if err != nil {
		return nil, err
	}
	edit(m)
	return m.AppendRecord(nil), nil
}

// EditEvents applies an edit to those from first to last in a stored block of events, which ends at a cursor.
func EditEvents(block []byte, end, first, last messages.Cursor, edit func(*messages.Event)) (edited []byte, _ error) {
	events, err := messages.ReadEvents(block, end)
	for i := range events {
		if e := &events[i]; e.Cursor >= first && e.Cursor <= last {
			edit(e)
		}
		edited = messages.AppendEvent(edited, &events[i])
	}
	return edited, err
}
