package messages

// This file is the stored format. A field's number is never changed or used again.

// AppendRecord appends the message as it is stored.
func (m *Message) AppendRecord(b []byte) []byte {
	c := codec{buf: b}
	m.fields(&c)
	return c.buf
}

// ReadMessage reads what AppendRecord wrote. It keeps no reference to b.
func ReadMessage(b []byte) (*Message, error) {
	c, m := reader(b), &Message{Request: new(Request)}
	m.fields(&c)
	return m, c.err()
}

func (m *Message) fields(c *codec) {
	number(c, 1, &m.Version)
	array(c, 2, m.ID[:])
	number(c, 3, &m.Segments)
	number(c, 4, &m.ExpiresAt)
	number(c, 5, &m.State)
	number(c, 6, &m.Stage)
	str(c, 7, &m.Place.Queue)
	number(c, 8, &m.Place.Due)
	number(c, 9, &m.Deadline)
	list(c, 10, &m.Route.Providers, func(p *ProviderName) { str(c, 1, p) })
	str(c, 11, &m.Route.Strategy)
	str(c, 12, &m.Provider)
	number(c, 13, &m.Selection)
	list(c, 14, &m.Attempts, func(a *Attempt) {
		str(c, 1, &a.Provider)
		number(c, 2, &a.At)
		flag(c, 3, &a.Delegated)
		str(c, 4, &a.Code)
	})
	list(c, 15, &m.History, func(t *Transition) {
		number(c, 1, &t.At)
		number(c, 2, &t.State)
		number(c, 3, &t.Reason)
	})
	list(c, 16, &m.Parts, func(p *Part) {
		number(c, 1, &p.State)
		str(c, 2, &p.CarrierID)
		str(c, 3, &p.Code)
	})
	number(c, 17, &m.ConcatRef)
	number(c, 18, &m.Reason)
	str(c, 19, &m.Code)
	number(c, 20, &m.Tries.Deferrals)
	number(c, 21, &m.Tries.Retries)
	number(c, 22, &m.Tries.Resends)
	flag(c, 23, &m.Buffered)
	nested(c, 24, func() { m.Request.fields(c) })
	str(c, 25, &m.ShortID)
	str(c, 26, &m.Receipt)
	list(c, 27, &m.Riders, func(rider **Message) {
		if c.reading {
			*rider = &Message{Request: new(Request)}
		}
		(*rider).fields(c)
	})
	if c.reading || m.Leader != (SourceID{}) {
		array(c, 28, m.Leader[:])
	}
	str(c, 29, &m.Country)
	number(c, 30, &m.Price)
	number(c, 31, &m.Cost)
	number(c, 32, &m.Charged)
	flag(c, 33, &m.Refunded)
	if c.reading || m.SupersededBy != (SourceID{}) {
		array(c, 34, m.SupersededBy[:])
	}
	number(c, 35, &m.Priced)
}

// AppendRecord appends the request as it is stored. Equal requests give equal bytes.
func (r *Request) AppendRecord(b []byte) []byte {
	c := codec{buf: b}
	r.fields(&c)
	return c.buf
}

func (r *Request) fields(c *codec) {
	str(c, 1, &r.Account)
	nested(c, 2, func() { r.From.fields(c) })
	nested(c, 3, func() { r.To.fields(c) })
	nested(c, 4, func() { r.Content.fields(c) })
	number(c, 5, &r.Return.Via)
	number(c, 6, &r.Return.On)
	str(c, 7, &r.Return.URL)
	str(c, 8, &r.Reference)
	number(c, 9, &r.Priority)
	number(c, 10, &r.SendAt)
	number(c, 11, &r.Validity)
	str(c, 12, &r.Label)
	number(c, 13, &r.IDFormat)
	str(c, 14, &r.Lane)
	flag(c, 15, &r.Ranked)
	str(c, 16, &r.ReplaceKey)
	str(c, 17, &r.AskedFrom)
}

func (a *Address) fields(c *codec) {
	str(c, 1, &a.Value)
	number(c, 2, &a.TON)
	number(c, 3, &a.NPI)
	flag(c, 4, &a.Bare)
}

func (t *Content) fields(c *codec) {
	number(c, 1, &t.Alphabet)
	octets(c, 2, &t.Data)
	octets(c, 3, &t.UDH)
	octets(c, 4, &t.TLVs)
	flag(c, 5, &t.Verbatim)
	flag(c, 6, &t.Payload)
	number(c, 7, &t.DataCoding)
	number(c, 8, &t.ESMClass)
	number(c, 9, &t.ProtocolID)
	number(c, 10, &t.PriorityFlag)
	str(c, 11, &t.ServiceType)
	number(c, 12, &t.Piece.Ref)
	number(c, 13, &t.Piece.Index)
	number(c, 14, &t.Piece.Of)
}

// AppendEvent appends one event to a block of events of one account, with consecutive cursors.
func AppendEvent(block []byte, e *Event) []byte {
	c := codec{buf: block}
	nested(&c, 1, func() { e.fields(&c) })
	return c.buf
}

// ReadEvents reads a block whose last event has the given cursor.
func ReadEvents(block []byte, last Cursor) ([]Event, error) {
	var events []Event
	c := reader(block)
	list(&c, 1, &events, func(e *Event) { e.fields(&c) })
	for i := range events {
		events[i].Cursor = last - Cursor(len(events)-1-i)
	}
	return events, c.err()
}

// The cursor is not among the fields: a store assigns it inside the commit and keeps it beside the record.
func (e *Event) fields(c *codec) {
	array(c, 1, e.ID[:])
	str(c, 2, &e.Account)
	number(c, 3, &e.At)
	array(c, 4, e.Message[:])
	number(c, 5, &e.AcceptedAt)
	nested(c, 6, func() { e.From.fields(c) })
	nested(c, 7, func() { e.To.fields(c) })
	str(c, 8, &e.Reference)
	number(c, 9, &e.Segments)
	number(c, 10, &e.State)
	number(c, 11, &e.Reason)
	str(c, 12, &e.Code)
	number(c, 13, &e.Type)
	str(c, 14, &e.ShortID)
	number(c, 15, &e.Alphabet)
	str(c, 16, &e.Text)
	flag(c, 17, &e.Incomplete)
}

// AppendRecord appends the notice as it is stored, without its id, its place and its event's cursor.
func (n *Notice) AppendRecord(b []byte) []byte {
	c := codec{buf: b}
	n.fields(&c)
	return c.buf
}

// ReadNotice reads what AppendRecord wrote, and puts back what the store kept beside it.
func ReadNotice(b []byte, id EventID, place Place, cursor Cursor) (*Notice, error) {
	c, n := reader(b), &Notice{ID: id, Place: place, Event: Event{Cursor: cursor}}
	n.fields(&c)
	return n, c.err()
}

func (n *Notice) fields(c *codec) {
	number(c, 1, &n.Created)
	number(c, 2, &n.Tries)
	nested(c, 3, func() { n.Event.fields(c) })
	number(c, 4, &n.Via)
	number(c, 5, &n.Occasion)
	str(c, 6, &n.URL)
	str(c, 7, &n.Receipt.Provider)
	str(c, 8, &n.Receipt.CarrierID)
	str(c, 9, &n.Receipt.To)
	number(c, 10, &n.Receipt.State)
	str(c, 11, &n.Receipt.Code)
	str(c, 12, &n.Receipt.Raw)
	str(c, 13, &n.Receipt.From)
	number(c, 14, &n.Mismatch)
	if c.reading || n.Content != nil {
		nested(c, 15, func() {
			if c.reading {
				n.Content = new(Content)
			}
			n.Content.fields(c)
		})
	}
	str(c, 16, &n.Failure)
}
