package importer

import (
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/actors/callbackurl"
)

const everyAddress = "*.*.*.*"

// network reads a Kannel pattern such as 10.1.*.*. For one that is no network, it gives the smallest that holds it.
func network(pattern string) (p netip.Prefix, exact bool) {
	parts := strings.Split(strings.TrimSpace(pattern), ".")
	octets, fixed := []string{"0", "0", "0", "0"}, 0
	for ; fixed < min(len(parts), len(octets)) && !strings.Contains(parts[fixed], "*"); fixed++ {
		octets[fixed] = parts[fixed]
	}
	address, err := netip.ParseAddr(strings.Join(octets, "."))
	if err != nil {
		return netip.PrefixFrom(netip.IPv4Unspecified(), 0), false
	}
	spelt := slices.Concat(octets[:fixed], strings.Split(everyAddress, ".")[fixed:])
	return netip.PrefixFrom(address, 8*fixed), pattern == strings.Join(spelt, ".")
}

// allowFrom lists the networks that are allowed or not denied. Where it cannot be exact, it allows less.
func (d *draft) allowFrom(at *setting, allowed, denied string) []netip.Prefix {
	from := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0)}
	for _, pattern := range split(denied, ';') {
		hole, exact := network(pattern)
		if from = without(from, hole); !exact {
			d.remark(at, "%q is no network, so all of %v is denied", pattern, hole)
		}
	}
	for _, pattern := range split(allowed, ';') {
		if p, exact := network(pattern); !exact {
			d.remark(at, "%q is no network, so it is not allowed", pattern)
		} else if from = append(from, p); p.Bits() == 0 {
			return nil
		}
	}
	return from
}

func without(networks []netip.Prefix, hole netip.Prefix) []netip.Prefix {
	rest := []netip.Prefix{}
	for _, p := range networks {
		if !p.Overlaps(hole) {
			rest = append(rest, p)
			continue
		}
		for bit := p.Bits(); bit < hole.Bits(); bit++ {
			sibling := hole.Addr().As4()
			sibling[bit/8] ^= 0x80 >> (bit % 8)
			rest = append(rest, netip.PrefixFrom(netip.AddrFrom4(sibling), bit+1).Masked())
		}
	}
	return rest
}

var localName = regexp.MustCompile(`^[^.]*$|\.(local|localdomain|localhost|internal|intranet|lan|corp|home|svc|home\.arpa)$`)

// privateHost gives a URL's host if Baton would not call it unasked, and its networks where no look-up is needed.
func privateHost(raw string) (host string, networks []netip.Prefix) {
	u, err := url.Parse(callbackurl.Origin(raw))
	if err != nil {
		return "", nil
	}
	host = u.Hostname()
	address, err := netip.ParseAddr(host)
	switch {
	case host == "localhost":
		return host, []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32"), netip.MustParsePrefix("::1/128")}
	case err == nil && callbackurl.Permit(address, nil) != nil:
		return host, []netip.Prefix{netip.PrefixFrom(address, address.BitLen())}
	case err != nil && localName.MatchString(host):
		return host, nil
	}
	return "", nil
}

// pointOut reports a private host in a URL that is not carried over, since its successor will be on the same host.
func (d *draft) pointOut(s *setting) {
	if s == nil {
		return
	}
	if host, _ := privateHost(s.value); host != "" {
		d.notes = append(d.notes, s.note(host+" is a private host: Baton calls it only if its network is in callbacks.allow"))
	}
}
