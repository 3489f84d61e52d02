package smpp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/linxGnu/gosmpp/data"
	"github.com/linxGnu/gosmpp/pdu"
	"pgregory.net/rapid"
)

// overPipe runs a test on a clock that moves only when all else waits. A pipe keeps the bounds of each write.
func overPipe(t *testing.T, limits Limits, test func(t *testing.T, c *Conn, peer net.Conn)) {
	synctest.Test(t, func(t *testing.T) {
		ours, peer := net.Pipe()
		c := NewConn(ours, limits)
		defer c.Close()
		defer peer.Close()
		test(t, c, peer)
	})
}

func frame(command Command, status Status, seq Sequence, body string) []byte {
	return appendPDU(nil, Header{command, status, seq}, []byte(body))
}

func writeAll(peer net.Conn, chunks ...[]byte) {
	for _, chunk := range chunks {
		_, _ = peer.Write(chunk)
	}
}

func readAll(c *Conn) (all []PDU, err error) {
	for err == nil {
		var pdus []PDU
		pdus, err = c.Read()
		all = append(all, pdus...)
	}
	return all, err
}

// feed gives a link the stream in chunks of one size, and returns what it read.
func feed(stream []byte, chunkSize int) []PDU {
	ours, peer := net.Pipe()
	c := NewConn(ours, Limits{})
	defer c.Close()
	go func() { _, _ = io.Copy(io.Discard, peer) }()
	go func() {
		writeAll(peer, slices.Collect(slices.Chunk(stream, chunkSize))...)
		peer.Close()
	}()
	pdus, _ := readAll(c)
	return pdus
}

func TestPDUsSurviveAnyChunking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var want []PDU
		for i, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 90, 496, 497, 3000, MaxPDUSize - 16}), 1, 5).Draw(t, "sizes") {
			want = append(want, PDU{Header{data.SUBMIT_SM, Status(size), Sequence(i)}, bytes.Repeat([]byte{byte(i)}, size)})
			stream = appendPDU(stream, want[i].Header, want[i].Body)
		}
		if got := feed(stream, rapid.IntRange(1+len(stream)/500, len(stream)).Draw(t, "chunk")); !reflect.DeepEqual(got, want) {
			t.Fatalf("read %d PDUs that differ from the %d written", len(got), len(want))
		}
	})
}

func FuzzFraming(f *testing.F) {
	f.Add(slices.Concat(frame(4, 0, 1, "abc"), frame(21, 0, 2, ""), []byte{0, 0, 0, 15}), byte(2))
	f.Fuzz(func(t *testing.T, stream []byte, chunk byte) {
		var again []byte
		for _, p := range feed(stream, 1+int(chunk)) {
			again = appendPDU(again, p.Header, p.Body)
		}
		if !bytes.HasPrefix(stream, again) {
			t.Errorf("read %x", again)
		}
	})
}

func TestOneReadBringsEveryWholePDU(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
		go writeAll(peer, bytes.Repeat(frame(4, 0, 1, "abcd"), 4)[:70])
		if pdus, err := c.Read(); len(pdus) != 3 || err != nil {
			t.Errorf("read %v, %v", pdus, err)
		}
	})
}

func TestSendsDuringAWriteShareTheNext(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
		c.Request(data.ENQUIRE_LINK, nil)
		synctest.Wait()
		for range 100 {
			c.Request(data.ENQUIRE_LINK, nil)
		}
		for _, want := range []int{headerSize, 100 * headerSize} {
			if n, _ := peer.Read(make([]byte, 4096)); n != want {
				t.Errorf("a write of %d octets, want %d", n, want)
			}
		}
	})
}

func TestEncodingDoesNotAllocate(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, _ net.Conn) {
		receipt := DeliveryReceipt{ID: "7a", Code: "000"}
		if n := testing.AllocsPerRun(1000, func() {
			var room [256]byte
			c.Request(data.SUBMIT_SM, sample.Append(room[:0]))
			c.Request(data.DELIVER_SM, receipt.Append(room[:0]))
			c.Accept(Header{Command: data.SUBMIT_SM}, "7a")
			c.Respond(Header{Command: data.DELIVER_SM}, data.ESME_ROK)
		}); n != 0 {
			t.Errorf("%v allocations", n)
		}
	})
}

func TestAnImpossibleLengthIsNackedAndEndsTheLink(t *testing.T) {
	for _, length := range []string{"\x00\x00\x00\x0f", "\x00\x01\x04\x01", "\xff\xff\xff\xff"} {
		overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
			go writeAll(peer, slices.Concat(frame(4, 0, 1, ""), []byte(length), frame(4, 0, 99, "")[4:]))
			if pdus, err := readAll(c); len(pdus) != 1 || StatusOf(err) != data.ESME_RINVCMDLEN {
				t.Errorf("read %v, %v", pdus, err)
			}
			if got, _ := io.ReadAll(peer); !bytes.Equal(got, frame(data.GENERIC_NACK, data.ESME_RINVCMDLEN, 99, "")) {
				t.Errorf("answered %x", got)
			}
		})
	}
}

func wantEnd(t *testing.T, c *Conn, want error, after time.Duration) {
	t.Helper()
	start := time.Now()
	if _, err := readAll(c); !errors.Is(err, want) || time.Since(start) != after {
		t.Errorf("ended with %v after %v, want %v after %v", err, time.Since(start), want, after)
	}
}

func TestADribbledPDUTimesOutFromItsFirstOctet(t *testing.T) {
	overPipe(t, Limits{PDUTimeout: 10 * time.Second}, func(t *testing.T, c *Conn, peer net.Conn) {
		for i, octet := range frame(4, 0, 1, "")[:8] {
			time.AfterFunc(time.Hour+time.Duration(i)*time.Second, func() { writeAll(peer, []byte{octet}) })
		}
		wantEnd(t, c, ErrUnfinished, time.Hour+10*time.Second)
	})
}

func TestAPeerThatDoesNotRead(t *testing.T) {
	for sent, want := range map[int]struct {
		err   error
		after time.Duration
	}{10: {ErrWriteTimeout, time.Minute}, 11: {ErrBacklog, 0}} {
		overPipe(t, Limits{Unwritten: 10 * headerSize, WriteTimeout: time.Minute}, func(t *testing.T, c *Conn, _ net.Conn) {
			c.Request(data.ENQUIRE_LINK, nil)
			synctest.Wait()
			for range sent {
				c.Request(data.ENQUIRE_LINK, nil)
			}
			wantEnd(t, c, want.err, want.after)
		})
	}
}

func TestCloseWaitsOnlyBriefly(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, _ net.Conn) {
		c.Request(data.UNBIND, nil)
		synctest.Wait()
		go c.Close()
		wantEnd(t, c, net.ErrClosed, FlushTimeout)
	})
}

func TestAnIdleLinkGivesUpItsBuffers(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
		go writeAll(peer, frame(4, 0, 1, strings.Repeat("a", 60000)))
		time.AfterFunc(2*idleAfter, func() { peer.Close() })
		wantEnd(t, c, io.EOF, 2*idleAfter)
		if cap(c.in.buf) != idleBufferSize {
			t.Errorf("a buffer of %d octets", cap(c.in.buf))
		}
	})
}

func TestSequenceNumbersWrap(t *testing.T) {
	var c Conn
	c.requests.Store(maxSequence - 1)
	if got := [...]Sequence{c.NextSeq(), c.NextSeq(), c.NextSeq()}; got != [...]Sequence{0x7FFFFFFF, 1, 2} {
		t.Errorf("numbers %v", got)
	}
}

func TestAnswers(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
		c.AcceptBind(Header{data.BIND_TRANSCEIVER, 0, 1}, "gw", 0x34)
		c.AcceptBind(Header{data.BIND_RECEIVER, 0, 2}, "gw", 0x33)
		c.Accept(Header{data.SUBMIT_SM, 0, 3}, "7a")
		c.Respond(Header{data.SUBMIT_SM, 0, 4}, data.ESME_RTHROTTLED)
		c.Respond(Header{data.DELIVER_SM, 0, 5}, data.ESME_ROK)
		for _, command := range []Command{data.GENERIC_NACK, data.ALERT_NOTIFICATION, data.ENQUIRE_LINK, 0x777, data.UNBIND, data.ENQUIRE_LINK} {
			c.Handle(Header{command, 0, 6})
		}
		want := slices.Concat(
			frame(data.BIND_TRANSCEIVER_RESP, 0, 1, "gw\x00\x02\x10\x00\x01\x34"), frame(data.BIND_RECEIVER_RESP, 0, 2, "gw\x00"),
			frame(data.SUBMIT_SM_RESP, 0, 3, "7a\x00"), frame(data.SUBMIT_SM_RESP, 0x58, 4, ""), frame(data.DELIVER_SM_RESP, 0, 5, "\x00"),
			frame(data.ENQUIRE_LINK_RESP, 0, 6, ""), frame(data.GENERIC_NACK, 3, 6, ""), frame(data.UNBIND_RESP, 0, 6, ""),
		)
		if got, _ := io.ReadAll(peer); !bytes.Equal(got, want) {
			t.Errorf("wrote\n%x, want\n%x", got, want)
		}
		wantEnd(t, c, ErrUnbound, 0)
	})
}

var login = Bind{SystemID: "gw", Password: "pw", SystemType: "VMS", Version: 0x34, TON: 1, NPI: 2, AddressRange: "^999"}

func TestGosmppAgreesOnBind(t *testing.T) {
	b := toGosmpp(t, request(data.BIND_RECEIVER, login.Append(nil))).(*pdu.BindRequest)
	r := b.AddressRange
	if got := (Bind{b.SystemID, b.Password, b.SystemType, b.InterfaceVersion, r.Ton, r.Npi, r.AddressRange}); got != login {
		t.Errorf("gosmpp read %+v", got)
	}
	if got, err := ParseBind(fromGosmpp(b)); got != login || err != nil {
		t.Errorf("read back %+v, %v", got, err)
	}
}

func TestMalformedBinds(t *testing.T) {
	long := strings.Repeat("a", maxBindField+1)
	for want, body := range map[Status][]byte{
		data.ESME_RINVCMDLEN: []byte("gw\x00pw"),
		data.ESME_RINVSYSID:  (&Bind{SystemID: long}).Append(nil),
		data.ESME_RINVPASWD:  (&Bind{Password: long}).Append(nil),
		data.ESME_RINVSYSTYP: (&Bind{SystemType: long}).Append(nil),
		data.ESME_RBINDFAIL:  (&Bind{AddressRange: long}).Append(nil),
	} {
		if _, err := ParseBind(request(data.BIND_RECEIVER, body)); StatusOf(err) != want {
			t.Errorf("%v, want %v", err, want)
		}
	}
}

func FuzzBind(f *testing.F) {
	f.Add(login.Append(nil))
	f.Fuzz(func(t *testing.T, body []byte) {
		if b, err := ParseBind(request(data.BIND_RECEIVER, body)); err == nil && !bytes.HasPrefix(body, b.Append(nil)) {
			t.Errorf("read %+v", b)
		}
	})
}

func TestBindKeepsWhatComesAroundItsAnswer(t *testing.T) {
	overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
		go writeAll(peer, frame(5, 0, 7, "a"), slices.Concat(frame(data.BIND_RECEIVER_RESP, 0, 1, ""), frame(5, 0, 8, "b")))
		if err := c.Bind(t.Context(), data.BIND_RECEIVER, login); err != nil {
			t.Fatal(err)
		}
		if pdus, _ := c.Read(); len(pdus) != 2 || pdus[0].Seq != 7 || pdus[1].Seq != 8 {
			t.Errorf("read %v", pdus)
		}
	})
}

func TestBindFailures(t *testing.T) {
	for want, answer := range map[string][]byte{
		"0x0000000e (Invalid Password)": frame(data.BIND_RECEIVER_RESP, 0x0E, 1, "smsc\x00"),
		"0x00000000":                    frame(data.GENERIC_NACK, 0, 0, ""),
		"other PDUs":                    bytes.Repeat(frame(5, 0, 1, ""), maxEarlyPDUs+1),
		"command_length":                []byte("HTTP/1.1 400 Bad Request\r\n"),
		"deadline exceeded":             nil,
	} {
		overPipe(t, Limits{}, func(t *testing.T, c *Conn, peer net.Conn) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			go writeAll(peer, answer)
			go func() { _, _ = io.Copy(io.Discard, peer) }()
			if err := c.Bind(ctx, data.BIND_RECEIVER, login); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v, want %s", err, want)
			}
		})
	}
}
