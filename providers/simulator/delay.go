package simulator

import "time"

// delay runs jobs a fixed time after they were added, so in order, and under the carrier's lock.
type delay struct {
	by   time.Duration
	jobs []job
	wake chan struct{} // a job was added
}

type job struct {
	due time.Time
	run func()
}

func (d *delay) start(c *Carrier, by time.Duration) {
	d.by, d.wake = by, make(chan struct{}, 1)
	c.running.Go(func() {
		for {
			select {
			case <-c.closing:
				return
			case <-d.wake:
			}
			for busy := true; busy; {
				var wait time.Duration
				c.locked(func() { wait = d.runDue(time.Now()) })
				busy = wait > 0 && c.sleep(wait)
			}
		}
	})
}

// add runs the job at once if there is no delay.
func (d *delay) add(run func()) {
	if d.by <= 0 {
		run()
		return
	}
	d.jobs = append(d.jobs, job{time.Now().Add(d.by), run})
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// runDue returns the time until the next job, or zero if there is none.
func (d *delay) runDue(now time.Time) time.Duration {
	for len(d.jobs) > 0 {
		if wait := d.jobs[0].due.Sub(now); wait > 0 {
			return wait
		}
		pop(&d.jobs).run()
	}
	return 0
}

func pop[T any](queue *[]T) T {
	first := (*queue)[0]
	clear((*queue)[:1])
	*queue = (*queue)[1:]
	return first
}
