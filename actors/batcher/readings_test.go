package batcher

import (
	"strings"
	"testing"

	"github.com/baton/baton/messages"
)

func TestReadings(t *testing.T) {
	const ann, bob = "99912345678", "99987654321"
	type live map[string]string // the answer's id, and the recipient
	auto, same, hex := habit{}, habit{reading: Same, proven: true}, habit{reading: HexThenDecimal, proven: true}
	for name, c := range map[string]struct {
		habit   habit
		live    live
		id, to  string
		overdue bool
		want    string // an answer's id, or the mismatch
	}{
		"case and zeros":                       {auto, live{"00AB": ann}, "ab", ann, false, "00AB"},
		"hex then decimal":                     {auto, live{"1f4a9c": ann}, "0002050716", ann, false, "1f4a9c"},
		"decimal then hex":                     {auto, live{"2050716": ann}, "1F4A9C", ann, false, "2050716"},
		"beyond 64 bits":                       {auto, live{"1" + strings.Repeat("0", 20): ann}, "1208925819614629174706176", ann, false, "1" + strings.Repeat("0", 20)},
		"the recipient decides":                {auto, live{"2050716": bob, "1f4a9c": ann}, "2050716", ann, false, "1f4a9c"},
		"no guess between two":                 {auto, live{"16": ann, "10": ann}, "16", ann, true, "ambiguous"},
		"the carrier's habit decides":          {hex, live{"16": ann, "10": ann}, "16", ann, false, "10"},
		"a short id may be early":              {auto, live{"10": ann}, "16", ann, false, "no_such_id"},
		"until its answer cannot come":         {auto, live{"10": ann}, "16", ann, true, "10"},
		"so may one with no recipient":         {auto, live{"1f4a9c": ann}, "2050716", "", false, "no_such_id"},
		"a repeat does not take its neighbour": {same, live{"10": ann}, "16", ann, true, "no_such_id"},
		"a carrier changes its habit":          {same, live{"1f4a9c": ann}, "2050716", ann, false, "1f4a9c"},
		"but not when it is pinned":            {habit{reading: Same, pinned: true}, live{"1f4a9c": ann}, "2050716", ann, true, "no_such_id"},
		"another recipient":                    {auto, live{"77": bob}, "77", ann, true, "other_recipient"},
		"no id":                                {auto, live{"0": ann}, "", ann, true, "missing_id"},
	} {
		byKey, ids := map[messages.CarrierKey][]*messages.Message{}, map[*messages.Message]string{}
		for id, to := range c.live {
			m := sentTo(byte(len(ids)), to)
			byKey[messages.KeyFor("", id)], ids[m] = []*messages.Message{m}, id
		}
		r := &messages.Receipt{CarrierID: c.id, To: c.to}
		f := c.habit.resolve(r, c.habit.clues(nil, keyOf(r), true), c.overdue, func(k messages.CarrierKey) []*messages.Message { return byKey[k] })
		got := ids[f.message]
		if f.message == nil {
			got = f.mismatch.String()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
