package simulation

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
)

const clockFormat = "15:04:05.000"

// world is what outlasts the gateway's process: the disk, the carriers, and what the clients know.
// It holds no channel or timer, since each life runs in a synctest bubble of its own.
type world struct {
	seed          uint64
	bug           bug
	script        *rand.Rand // drawn from by one goroutine, so that a seed always gives the same steps
	links, window int        // of each carrier
	giveUp        bool       // in_doubt: give_up
	clock         time.Time  // between lives
	serial        int
	log           zerolog.Logger

	mu          sync.Mutex // guards the rest, and all that can change in a life, a carrier, a link or a client
	disk        *vfs.MemFS
	alpha, beta *carrier
	accepted    map[messages.SourceID]bool
	cancelled   map[messages.SourceID]bool
	told        map[messages.SourceID][]messages.Event
	submits     map[part]int // whatever became of them
	taken       map[part]int
	mayRepeat   int // how many parts the faults so far can have put in doubt
	findings    []finding
	tally       map[string]int

	diaryMu sync.Mutex
	diary   []string // the gateway's log, and the faults among it
}

// simulate runs one seed. Its first life begins with bad neighbours, and its last ends in peace.
func simulate(t *testing.T, seed uint64, b bug) *world {
	w := newWorld(seed, b)
	lives := oneOf(w.script, 2, 2, 2, 3)
	for n := 1; n <= lives && !w.found(onDisk); n++ { // a store that has lost writes is not worth reading on
		synctest.Test(t, func(*testing.T) {
			w.live(n == 1, n == lives)
			time.Sleep(time.Second) // protoactor's dead-letter throttle keeps a goroutine for a moment, and a bubble must end empty
		})
		w.stepClock()
	}
	return w
}

func newWorld(seed uint64, b bug) *world {
	w := &world{
		seed: seed, bug: b, disk: vfs.NewCrashableMem(), clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		accepted: map[messages.SourceID]bool{}, cancelled: map[messages.SourceID]bool{}, told: map[messages.SourceID][]messages.Event{},
		submits: map[part]int{}, taken: map[part]int{}, tally: map[string]int{},
	}
	w.script, w.log = w.dice(0), zerolog.New(w).Level(zerolog.InfoLevel)
	w.links, w.window, w.giveUp = oneOf(w.script, 1, 2), oneOf(w.script, 1, 2, 4), w.script.IntN(5) == 0
	w.alpha, w.beta = &carrier{name: "alpha"}, &carrier{name: "beta"}
	return w
}

func (w *world) live(first, last bool) {
	time.Sleep(time.Until(w.clock))
	defer time.AfterFunc(time.Hour, func() { panic(fmt.Sprintf("seed %d: the gateway hangs", w.seed)) }).Stop()
	l, err := w.begin()
	if err != nil {
		w.broke(onDisk, "the store does not open: %v", err)
		return
	}
	defer l.bury()
	l.checkAcceptedAreStored()
	if first {
		l.sufferNeighbours()
	}
	l.storm()
	if last {
		l.settle()
		l.judge()
	} else {
		l.end()
	}
	w.clock = time.Now()
}

// stepClock sets the time at which the next life begins.
func (w *world) stepClock() {
	step := oneOf(w.script, 0, 0, time.Second, time.Hour, -time.Second, -10*time.Second)
	if w.clock = w.clock.Add(step); step < 0 {
		w.note("clock set back")
	} else if step > 0 {
		w.note("clock set forward")
	}
}

// dice gives one of the seed's streams.
func (w *world) dice(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(w.seed, stream)) }

func oneOf[T any](random *rand.Rand, list ...T) T { return list[random.IntN(len(list))] }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// note counts a fault, and puts it in the diary.
func (w *world) note(fault string) {
	w.locked(func() { w.tally[fault]++ })
	w.log.Info().Msg("fault: " + fault)
}

func (w *world) Write(line []byte) (int, error) {
	w.diaryMu.Lock()
	defer w.diaryMu.Unlock()
	w.diary = append(w.diary, fmt.Sprintf("%s %.300s\n", time.Now().UTC().Format(clockFormat), bytes.TrimSpace(line)))
	return len(line), nil
}
