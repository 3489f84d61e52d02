package observer

import (
	"reflect"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"go.uber.org/goleak"

	"github.com/baton/baton/actors/supervision"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/persistence"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestATransitionLeadsNowhere(t *testing.T) {
	var check func(path string, kind reflect.Type)
	check = func(path string, kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
			t.Errorf("an observer could write through %s", path)
		case reflect.Array:
			check(path, kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				check(path+"."+field.Name, field.Type)
			}
		}
	}
	check("Transition", reflect.TypeFor[Transition]())
}

func admissions(n int) *persistence.Batch {
	batch := new(persistence.Batch)
	for i := range n {
		m := &messages.Message{Request: &messages.Request{Account: "app"}, Segments: i, History: make([]messages.Transition, 1)}
		batch.Units = append(batch.Units, persistence.Unit{Changes: []persistence.Change{{New: m}}})
	}
	return batch
}

func TestAFullQueueDropsTheNewestAndSaysSo(t *testing.T) {
	seen := make(chan int)
	set := NewSet(map[string]Observer{"slow": func(t Transition) { seen <- t.Segments }})
	set.Committed(admissions(QueueSize+10), nil)
	if got, want := set.Status()[0], (Status{Name: "slow", Waiting: QueueSize, Dropped: 10}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	tree, more := supervision.Start(set.Actors[0], nil, zerolog.Nop()), admissions(2)
	defer tree.Stop()
	for deadline := time.Now().Add(30 * time.Second); tree.Snapshot().State != droppingState; time.Sleep(time.Millisecond) {
		if set.Committed(more, nil); time.Now().After(deadline) {
			t.Fatalf("the tree shows %+v", tree.Snapshot())
		}
	}
	for want := range int(set.Status()[0].Waiting) {
		if got := <-seen; want < QueueSize && got != want {
			t.Fatalf("transition %d came in place %d", got, want)
		}
	}
}
