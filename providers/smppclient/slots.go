package smppclient

import (
	"sync/atomic"

	"github.com/linxGnu/gosmpp/data"
)

// The roles are the commands that bind in them.
const (
	transceiver = data.BIND_TRANSCEIVER
	transmitter = data.BIND_TRANSMITTER
	receiver    = data.BIND_RECEIVER
)

// slot is one of the links that the gateway keeps open.
type slot struct {
	role     data.CommandIDType
	hosts    []string     // its primaries
	place    int          // the host that it starts with
	failures atomic.Int64 // each moves it on by a host
}

// plan orders the slots so that the first few both send and receive, since a limit on binds keeps those.
func (c *Config) plan() (slots []*slot) {
	both, sending, receiving := c.Transceivers, c.Transmitters, c.Receivers
	if both+sending+receiving == 0 {
		both = DefaultTransceivers
	}
	if c.Version33 {
		both, sending, receiving = 0, sending+both, receiving+both
	}
	primaries := append([]string{c.Address}, c.Alternates...)
	for i := range both {
		slots = append(slots, &slot{role: transceiver, hosts: primaries, place: i})
	}
	for i := range max(sending, receiving) {
		if i < sending {
			slots = append(slots, &slot{role: transmitter, hosts: primaries, place: both + i})
		}
		if i < receiving {
			slots = append(slots, &slot{role: receiver, hosts: primaries, place: both + i})
			if len(c.ReceiveAddresses) > 0 {
				slots[len(slots)-1].hosts = c.ReceiveAddresses
			}
		}
	}
	return slots
}

// host gives the nth of hosts to try.
func (s *slot) host(hosts []string, n int) string {
	return hosts[(s.place+int(s.failures.Load())+n)%len(hosts)]
}
