package billing

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func finished(to string) *messages.Message {
	return &messages.Message{
		Request: &messages.Request{Account: "app", Lane: "otp", To: messages.Address{Value: to, TON: messages.TONInternational}},
		ID:      messages.SourceID{7}, Stage: messages.Finished, State: messages.Unknown, Reason: messages.NoReceipt,
		Provider: "carrier", Country: "DE", Segments: 2, Priced: 2, Price: 45_000, Cost: 31_001, Charged: 90_000,
		Tries: messages.Tries{Resends: 1}, Parts: []messages.Part{{CarrierID: "007"}, {CarrierID: "008"}},
		History: []messages.Transition{{At: 100, State: messages.Queued}, {At: 200, State: messages.Sent}},
	}
}

func unitOf(ms ...*messages.Message) *persistence.Unit {
	u := new(persistence.Unit)
	for _, m := range ms {
		u.Changes = append(u.Changes, persistence.Change{New: m})
	}
	return u
}

func read(t *testing.T, row []byte) (records []Record) {
	for f := (persistence.Fields{Rest: row}); len(f.Rest) > 0; {
		r, err := decode(f.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, r)
	}
	return records
}

func TestOnlyAClientsFinalMessageIsRecorded(t *testing.T) {
	live, inbound := finished("99900000001"), finished("99900000001")
	live.Stage, inbound.Account = messages.Awaiting, ""
	row := NewClerk("key").Append(nil, unitOf(live, finished("+99900000001"), inbound), 300)
	want := []Record{{
		ID: messages.SourceID{7}, Recipient: NewHasher("key").Hash("99900000001"),
		Account: "app", Lane: "otp", Provider: "carrier", Country: "DE", State: messages.Unknown, Reason: messages.NoReceipt,
		Accepted: 100, Sent: 200, Finished: 300, Parts: 2, BilledParts: 2, Resends: 1,
		PartPrice: 45_000, PartCost: 31_001, Charged: 90_000, CarrierIDs: []string{"007", "008"},
	}}
	if got := read(t, row); !reflect.DeepEqual(got, want) || bytes.Contains(row, []byte("99900000001")) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

// The values are those of RFC 4231's second test case.
func TestTheHashIsHMAC(t *testing.T) {
	h := NewHasher("Jefe")
	h.Hash("something before")
	if got := h.Hash("what do ya want for nothing?").String(); got != "5bdcc146bf60754e6a042426089575c7" {
		t.Error(got)
	}
}

func TestForgetKeepsWhatIsOwed(t *testing.T) {
	row := NewClerk("key").Append(nil, unitOf(finished("99900000001"), finished("99900000002"), finished("99900000001")), 300)
	want, hash, original := read(t, row), NewHasher("key").Hash("99900000001"), slices.Clone(row)
	for _, i := range []int{0, 2} {
		want[i].Recipient, want[i].CarrierIDs = RecipientHash{}, nil
	}
	rewritten, changed := Forget(row, hash)
	if got := read(t, rewritten); !changed || !reflect.DeepEqual(got, want) || !bytes.Equal(row, original) {
		t.Errorf("changed: %v\ngot  %+v\nwant %+v", changed, got, want)
	}
	if _, changed = Forget(rewritten, hash); changed {
		t.Error("the hash was found again")
	}
}

func TestAppendDoesNotAllocate(t *testing.T) {
	clerk, unit, bills := NewClerk("key"), unitOf(finished("99900000001")), make([]byte, 0, 256)
	if n := testing.AllocsPerRun(100, func() { clerk.Append(bills, unit, 300) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkAppend(b *testing.B) {
	clerk, unit, bills := NewClerk("key"), unitOf(finished("99900000001")), make([]byte, 0, 256)
	b.ReportAllocs()
	for b.Loop() {
		clerk.Append(bills, unit, 1<<50)
	}
}

func each(records ...Record) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		for i := 0; i < len(records) && yield(&records[i], nil); {
			i++
		}
	}
}

func TestSum(t *testing.T) {
	at := func(hour int) messages.Instant { return messages.At(time.Date(2027, 1, 31, hour, 0, 0, 0, time.UTC)) }
	records := each(
		Record{Finished: at(10), Account: "b", Provider: "x", BilledParts: 3, PartPrice: 100_000},
		Record{Finished: at(11), Account: "a", Provider: "x", BilledParts: 0, PartPrice: 100_000},
		Record{Finished: at(23), Account: "a", Provider: "y", BilledParts: 1, PartPrice: 1},
	)
	east := time.FixedZone("", 3600)
	for _, c := range []struct {
		by   []Dimension
		zone *time.Location
		want string
	}{
		{nil, east, "[     ] 3 0.300001;"},
		{[]Dimension{Day}, time.UTC, "[ 2027-01-31    ] 3 0.300001;"},
		{[]Dimension{Provider}, east, "[   x  ] 2 0.30;[   y  ] 1 0.000001;"},
		{[]Dimension{Account, Month}, east, "[2027-01  a   ] 1 0.00;[2027-01  b   ] 1 0.30;[2027-02  a   ] 1 0.000001;"},
	} {
		var got string
		for u, err := range Sum(records, c.by, c.zone) {
			if err != nil {
				t.Fatal(err)
			}
			got += fmt.Sprint(u.Group, " ", u.Messages, " ", u.Price, ";")
		}
		if got != c.want {
			t.Errorf("by %v: got %q, want %q", c.by, got, c.want)
		}
	}
}

func TestSumRefusesToOverflow(t *testing.T) {
	var last error
	for _, err := range Sum(each(Record{Charged: math.MaxInt64}, Record{Charged: 1}), nil, time.UTC) {
		last = err
	}
	if !errors.Is(last, ErrOverflow) {
		t.Error(last)
	}
}
