//go:build unix

package postgres

import (
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/baton/baton/persistence/postgres/pgtest"
)

// BenchmarkCycle takes messages from admission to a settled callback, on a server with default settings.
// An op is one message. The CPU times include vacuuming, and trimming all of it at the end.
func BenchmarkCycle(b *testing.B) {
	for _, shape := range []struct {
		name      string
		perCommit int
		slow      bool
	}{
		{"250 a commit", 250, false},
		{"250 a commit, by way of pending and a look-up", 250, true},
		{"25 a commit", 25, false},
	} {
		b.Run(shape.name, func(b *testing.B) {
			server := pgtest.NewServer(b)
			p := newPipeline(b, server.URL(), "node")
			p.viaPending, p.lookUp = shape.slow, shape.slow
			defer measureCPU(b, server)()
			for left := b.N; left > 0; left -= shape.perCommit {
				p.turn(min(left, shape.perCommit))
			}
			p.drain()
			p.trim(now())
		})
	}
}

// BenchmarkLoneCommit takes one message at a time through its four commits. An op is one commit.
func BenchmarkLoneCommit(b *testing.B) {
	server := pgtest.NewServer(b)
	p := newPipeline(b, server.URL(), "node")
	took := make([]time.Duration, b.N)
	defer measureCPU(b, server)()
	for i := range took {
		batch := p.next(1 - len(p.flying) - len(p.notices))
		began := time.Now()
		p.commit(batch)
		took[i] = time.Since(began)
	}
	slices.Sort(took)
	b.ReportMetric(float64(took[b.N/2].Microseconds()), "p50-µs")
	b.ReportMetric(float64(took[b.N*99/100].Microseconds()), "p99-µs")
}

// measureCPU reports the server's processor time, and this process's, which includes making the messages.
func measureCPU(b *testing.B, server *pgtest.Server) (report func()) {
	own := func() time.Duration {
		var usage syscall.Rusage
		succeeds(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	serverBefore, ownBefore := server.CPU(), own()
	b.ReportAllocs()
	b.ResetTimer()
	return func() {
		b.StopTimer()
		b.ReportMetric(float64((own()-ownBefore).Microseconds())/float64(b.N), "go-cpu-µs/op")
		b.ReportMetric(float64((server.CPU()-serverBefore).Microseconds())/float64(b.N), "server-cpu-µs/op")
	}
}
