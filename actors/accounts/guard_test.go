package accounts

import (
	"errors"
	"net/netip"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// guess has each of n connections try new passwords for a minute, and runs meanwhile halfway through.
// It returns how many were told that they were wrong.
func guess(d *Directory, name string, n int, from func(int) netip.Addr, meanwhile func()) int {
	var guesses, answered atomic.Int64
	var all sync.WaitGroup
	end := time.Now().Add(time.Minute)
	for i := range n {
		all.Go(func() {
			for ; time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
				if _, err := d.Login(name, strconv.FormatInt(guesses.Add(1), 10), from(i)); errors.Is(err, ErrRefused) {
					answered.Add(1)
				}
			}
		})
	}
	time.Sleep(30 * time.Second)
	meanwhile()
	all.Wait()
	return int(answered.Load())
}

func only(a netip.Addr) func(int) netip.Addr { return func(int) netip.Addr { return a } }

func timed(d *Directory, name, password string, from netip.Addr) (time.Duration, error) {
	began := time.Now()
	_, err := d.Login(name, password, from)
	return time.Since(began), err
}

func TestTyposAndAStalePasswordCostNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, began := directory(t), time.Now()
		for i := range 1000 {
			if _, err := d.Login("plain", strconv.Itoa(min(i, 9)), home); !errors.Is(err, ErrRefused) {
				t.Fatalf("try %d: %v", i, err)
			}
		}
		if !passes(d.Login("plain", "secret", home)) || time.Since(began) != 0 {
			t.Errorf("the right password failed, or it all took %v", time.Since(began))
		}
	})
}

func TestAStrangerIsSlowedHoweverManyConnectionsItHas(t *testing.T) {
	sameNetwork := func(i int) netip.Addr { return netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 15: byte(i)}) }
	manyAddresses := func(i int) netip.Addr { return netip.AddrFrom4([4]byte{203, 0, 113, byte(i)}) }
	for name, c := range map[string]struct {
		account string
		from    func(int) netip.Addr
		most    int
	}{
		"one address":    {"plain", only(elsewhere), 80},
		"one /64":        {"plain", sameNetwork, 80},
		"many addresses": {"plain", manyAddresses, 750},
		"no such name":   {"nobody", only(elsewhere), 80},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := directory(t)
				passes(d.Login("plain", "secret", home))
				answered := guess(d, c.account, 100, c.from, func() {
					if took, err := timed(d, "plain", "secret", home); took != 0 || err != nil {
						t.Errorf("the client waited %v: %v", took, err)
					}
					if took, err := timed(d, c.account, "secret", c.from(0)); took < time.Second && !errors.Is(err, ErrSlowed) {
						t.Errorf("a lucky guess was answered in %v: %v", took, err)
					}
				})
				if answered < 60 || answered > c.most {
					t.Errorf("%d guesses were answered in a minute", answered)
				}
			})
		})
	}
}

func TestAGuesserAtTheClientsAddressIsSlowedAndLocksNobodyOut(t *testing.T) {
	for connections, most := range map[int]int{100: 3200, 300: 6500} {
		synctest.Test(t, func(t *testing.T) {
			d := directory(t)
			passes(d.Login("plain", "secret", home))
			answered := guess(d, "plain", connections, only(home), func() {
				if took, err := timed(d, "plain", "secret", home); err != nil || took < time.Second || took > maxWait {
					t.Errorf("the right password took %v: %v", took, err)
				}
				if took, err := timed(d, "hashed", "hashed-secret", home); took != 0 || err != nil {
					t.Errorf("another account waited %v: %v", took, err)
				}
			})
			if answered > most {
				t.Errorf("%d connections had %d guesses answered in a minute", connections, answered)
			}
		})
	}
}

func TestAllowFromLetsItsNetworkIn(t *testing.T) {
	if !passes(directory(t).Login("fenced", "secret", elsewhere.Next())) {
		t.Error("refused")
	}
}

func TestRememberedOriginsAreBounded(t *testing.T) {
	var r regulars
	for i, a := 0, home; i < maxOrigins+10; i, a = i+1, a.Next() {
		if r.add(originOf(a)); r.find(originOf(a)) == nil {
			t.Fatalf("%v was not remembered", a)
		}
	}
	if n := len(*r.debts.Load()); n != maxOrigins {
		t.Errorf("%d origins", n)
	}
}

func TestFewWrongPasswordsWaitForBcrypt(t *testing.T) {
	const guessers, connections = 50, 100
	d, results := directory(t), make(chan error, guessers+connections)
	login := func(name, password string, from netip.Addr) {
		_, err := d.Login(name, password, from)
		results <- err
	}
	d.hashing <- struct{}{}
	for i := range guessers {
		go login("hashed", strconv.Itoa(i), netip.AddrFrom4([4]byte{203, 0, 113, byte(i)}))
	}
	for range guessers - maxUnchecked {
		if err := <-results; !errors.Is(err, ErrSlowed) {
			t.Fatalf("a guess beyond the bound: %v", err)
		}
	}
	for range connections {
		go login("hashed too", "hashed-secret", home)
	}
	runtime.Gosched()
	<-d.hashing
	counts := map[error]int{}
	for range maxUnchecked + connections {
		counts[<-results]++
	}
	if counts[nil] != connections || counts[ErrRefused] != maxUnchecked {
		t.Errorf("results: %v", counts)
	}
}
