package messages

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// filler sets every field that it can reach, so a field that is added to a struct and not to its record fails the round trip.
type filler struct {
	t *testing.T
	*rand.Rand
	zeros float64 // the chance of leaving a field alone
	rider bool    // it is filling one, which has no riders of its own
}

func filled[T any](t *testing.T, seed uint64) *T {
	value := new(T)
	filler{t, rand.New(rand.NewPCG(seed, 0)), float64(seed%3) / 4, false}.fill(reflect.ValueOf(value).Elem())
	return value
}

func (f filler) fill(v reflect.Value) {
	if kind := v.Kind(); kind != reflect.Pointer && kind != reflect.Struct && f.Float64() < f.zeros {
		return
	}
	if v.Type() == reflect.TypeFor[[]*Message]() {
		if f.rider {
			return
		}
		f.rider = true
	}
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case kind == reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case kind == reflect.String:
		v.SetString(string(f.bytes()))
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes(f.bytes())
	case kind == reflect.Slice || kind == reflect.Array:
		if n := 1 + f.IntN(3); kind == reflect.Slice {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		for i := range v.Len() {
			f.fill(v.Index(i))
		}
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(f.number()))
	case v.CanUint():
		v.SetUint(f.number())
	default:
		f.t.Fatalf("cannot fill a %s", v.Type())
	}
}

// number is of any width, and now and then negative as a signed one.
func (f filler) number() uint64 { return f.Uint64()>>(8*f.IntN(8)) | 1 }

// bytes sometimes need a length of two or three octets.
func (f filler) bytes() []byte {
	b := make([]byte, 1+f.IntN([]int{4, 20, 130, 130, 20_000}[f.IntN(5)]))
	for i := range b {
		b[i] = byte(f.Uint32())
	}
	return b
}

// written checks that writing leaves what was in the buffer alone.
func written(t *testing.T, write func([]byte) []byte) []byte {
	record, ok := bytes.CutPrefix(write([]byte("before")), []byte("before"))
	if !ok {
		t.Fatal("what was in the buffer changed")
	}
	return record
}

func TestEveryFieldIsStored(t *testing.T) {
	for seed := range uint64(150) {
		m, n, events := filled[Message](t, seed), filled[Notice](t, seed), filled[[2]Event](t, seed)
		events[0].Cursor, events[1].Cursor = 6, 7
		records := [][]byte{written(t, m.AppendRecord), written(t, n.AppendRecord), AppendEvent(AppendEvent(nil, &events[0]), &events[1])}

		gotMessage, err1 := ReadMessage(records[0])
		gotNotice, err2 := ReadNotice(records[1], n.ID, n.Place, n.Event.Cursor)
		gotEvents, err3 := ReadEvents(records[2], 7)
		if err := errors.Join(err1, err2, err3); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, record := range records {
			clear(record) // what was read must not point into it
		}
		for _, pair := range [][2]any{{gotMessage, m}, {gotNotice, n}, {gotEvents, events[:]}} {
			if !reflect.DeepEqual(pair[0], pair[1]) {
				t.Fatalf("seed %d: %T%s came back different", seed, pair[0], difference(reflect.ValueOf(pair[0]), reflect.ValueOf(pair[1])))
			}
		}
	}
}

// difference names the first field in which two unequal values differ.
func difference(a, b reflect.Value) string {
	a, b = reflect.Indirect(a), reflect.Indirect(b)
	differ := func(a, b reflect.Value) bool { return !reflect.DeepEqual(a.Interface(), b.Interface()) }
	for i := 0; a.Kind() == reflect.Struct && i < a.NumField(); i++ {
		if differ(a.Field(i), b.Field(i)) {
			return "." + a.Type().Field(i).Name + difference(a.Field(i), b.Field(i))
		}
	}
	for i := 0; a.Kind() == reflect.Slice && i < min(a.Len(), b.Len()); i++ {
		if differ(a.Index(i), b.Index(i)) {
			return "[]" + difference(a.Index(i), b.Index(i))
		}
	}
	return ""
}

// The golden records have a different value in each field, so that two numbers cannot change places unseen.
var (
	goldenMessage = Message{
		Request: &Request{
			Account: "app", From: Address{"Baton", 5, 9, true}, To: Address{"9990100", 1, 8, false},
			Content: Content{
				Alphabet: 2, Data: []byte("data"), UDH: []byte("udh"), TLVs: []byte("tlvs"), Verbatim: true,
				DataCoding: 0xF5, ESMClass: 3, ProtocolID: 0x7F, PriorityFlag: 4, ServiceType: "CMT",
			},
			Return:    Return{Via: ViaDLRURL, On: OnFinal, URL: "https://app.example/"},
			Reference: "order", Priority: 3, SendAt: 21, Validity: 22,
		},
		ID: SourceID{1, 15: 2}, Version: 11, Segments: 12, ConcatRef: 300, ExpiresAt: 1_900_000_000_000_000,
		State: Unknown, Reason: SetAside, Code: "code", Stage: Awaiting, Place: Place{"queue", 13}, Deadline: 14,
		Route: Route{Providers: []ProviderName{"a", "b"}, Strategy: Failover}, Provider: "carrier", Selection: 15,
		Tries: Tries{Deferrals: 16, Retries: 17, Resends: 18}, Parts: []Part{{}, {State: Sent, CarrierID: "1F"}}, Buffered: true,
		Attempts: []Attempt{{Provider: "first", At: 19, Delegated: true, Code: "0x45"}},
		History:  []Transition{{At: 20, State: Queued, Reason: Refused}},
	}
	goldenEvent = Event{
		ID: EventID{3}, Account: "app", At: 31, Message: SourceID{4}, AcceptedAt: 32, From: Address{Value: "from"}, To: Address{Value: "to"},
		Reference: "order", Segments: 33, State: Rejected, Reason: Refused, Code: "code",
	}
	goldenNotice = Notice{
		Created: 41, Tries: 42, Event: goldenEvent, Via: ViaSMPP, Occasion: OnRejected, URL: "url",
		Receipt: Receipt{Provider: "carrier", CarrierID: "1F", To: "9990100", State: Failed, Code: "001", Raw: "raw"},
	}
)

func goldenRecords() [][]byte {
	return [][]byte{goldenMessage.AppendRecord(nil), goldenNotice.AppendRecord(nil), AppendEvent(nil, &goldenEvent)}
}

func readsAsGolden(t *testing.T, records [][]byte) {
	t.Helper()
	m, err1 := ReadMessage(records[0])
	n, err2 := ReadNotice(records[1], EventID{}, Place{}, 0)
	events, err3 := ReadEvents(records[2], 0)
	got, want := []any{m, n, events}, []any{&goldenMessage, &goldenNotice, []Event{goldenEvent}}
	if err := errors.Join(err1, err2, err3); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("error %v\n%+v\n%+v\n%+v", err, m, n, events)
	}
}

// The file holds what the first release wrote. It never changes.
func TestRecordsOfTheFirstReleaseAreRead(t *testing.T) {
	file, err := os.ReadFile("testdata/records.hex")
	if err != nil {
		t.Fatal(err)
	}
	var records [][]byte
	for line := range strings.FieldsSeq(string(file)) {
		record, err := hex.DecodeString(line)
		if err != nil {
			t.Fatal(err)
		}
		records = append(records, record)
	}
	readsAsGolden(t, records)
}

// unknownFields has one of each wire type, as a later release might write.
func unknownFields() (b []byte) {
	b = protowire.AppendVarint(protowire.AppendTag(b, 900, protowire.VarintType), 1<<40)
	b = protowire.AppendString(protowire.AppendTag(b, 901, protowire.BytesType), "\x08\x01")
	b = protowire.AppendFixed32(protowire.AppendTag(b, 902, protowire.Fixed32Type), 1)
	return protowire.AppendFixed64(protowire.AppendTag(b, 903, protowire.Fixed64Type), 1)
}

// extended adds unknown fields to a record, and to the records in the fields named.
func extended(record []byte, inner ...protowire.Number) (b []byte) {
	for len(record) > 0 {
		number, kind, size := protowire.ConsumeField(record)
		field := record[:size]
		if slices.Contains(inner, number) {
			value, _ := protowire.ConsumeBytes(field[protowire.SizeTag(number):])
			field = protowire.AppendBytes(protowire.AppendTag(nil, number, kind), extended(value))
		}
		b, record = append(b, field...), record[size:]
	}
	return append(b, unknownFields()...)
}

func TestUnknownFieldsAreSkipped(t *testing.T) {
	r := goldenRecords()
	readsAsGolden(t, [][]byte{extended(r[0], 10, 14, 15, 16, 24), extended(r[1], 3), extended(r[2], 1)})
}

func TestRetiredFieldsAreSkipped(t *testing.T) {
	c := reader(slices.Concat(unknownFields(), protowire.AppendVarint(protowire.AppendTag(nil, 904, protowire.VarintType), 7)))
	var got int
	if number(&c, 904, &got); got != 7 || c.err() != nil {
		t.Errorf("got %d, error %v", got, c.err())
	}
}

func TestCorruptRecords(t *testing.T) {
	for name, record := range map[string]string{
		"field zero":            "\x00\x00",
		"cut tag":               "\x08\x01\x80",
		"cut number":            "\x08\x80",
		"endless number":        "\x08" + strings.Repeat("\xff", 11),
		"length past the end":   "\x12\x10short",
		"huge length":           "\x12\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
		"reserved wire type":    "\x0f\x00",
		"inner past its record": "\x52\x02\x0a\x05hello",
	} {
		if _, err := ReadMessage([]byte(record)); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// A cut between two fields leaves a shorter record. Any other must be noticed.
func TestCutRecordsAreCorrupt(t *testing.T) {
	readers := []func([]byte) error{
		func(b []byte) error { _, err := ReadMessage(b); return err },
		func(b []byte) error { _, err := ReadNotice(b, EventID{}, Place{}, 0); return err },
		func(b []byte) error { _, err := ReadEvents(b, 1); return err },
	}
	for i, record := range goldenRecords() {
		for from := 0; from < len(record); {
			_, _, size := protowire.ConsumeField(record[from:])
			for end := from + 1; end < from+size; end++ {
				if err := readers[i](record[:end]); !errors.Is(err, ErrCorrupt) {
					t.Errorf("record %d cut at %d: got %v", i, end, err)
				}
			}
			from += size
		}
	}
}

// FuzzRecords checks that any bytes are read without a panic, and that what was read survives another round trip.
func FuzzRecords(f *testing.F) {
	for _, record := range goldenRecords() {
		f.Add(record)
		f.Add(extended(record))
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		settles(t, b, ReadMessage, (*Message).AppendRecord)
		settles(t, b, func(b []byte) (*Notice, error) { return ReadNotice(b, EventID{}, Place{}, 0) }, (*Notice).AppendRecord)
		settles(t, b, func(b []byte) ([]Event, error) { return ReadEvents(b, 1<<40) }, func(events []Event, b []byte) []byte {
			for i := range events {
				b = AppendEvent(b, &events[i])
			}
			return b
		})
	})
}

func settles[T any](t *testing.T, b []byte, read func([]byte) (T, error), write func(T, []byte) []byte) {
	first, err := read(b)
	if err != nil {
		return
	}
	record := write(first, nil)
	if second, err := read(record); err != nil || !bytes.Equal(write(second, nil), record) {
		t.Errorf("%T: %x does not come back the same; error %v", first, record, err)
	}
}
