// Package callbackurl reads the URLs that clients give for their receipts, and says which may be called.
package callbackurl

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Split cuts a URL after its authority. The rest is not parsed, since a dlr-url's escapes are not a URL's.
func Split(raw string) (authority, rest string) {
	from := 0
	if i := strings.Index(raw, "://"); i >= 0 {
		from = i + len("://")
	}
	if i := strings.IndexAny(raw[from:], "/?#"); i >= 0 {
		return raw[:from+i], raw[from+i:]
	}
	return raw, ""
}

// Origin is the URL's scheme, host and port, without any user and password.
func Origin(raw string) string {
	authority, _ := Split(raw)
	if i := strings.LastIndexByte(authority, '@'); i >= 0 {
		scheme, _, _ := strings.Cut(authority, "://")
		authority = scheme + "://" + authority[i+1:]
	}
	return strings.ToLower(authority)
}

// Check refuses a URL that is malformed or names a forbidden address. A host name is checked when it is dialled.
func Check(raw string, allow []netip.Prefix) error {
	authority, _ := Split(raw)
	u, err := url.Parse(authority)
	control := func(r rune) bool { return r < ' ' || r == 0x7F }
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || strings.ContainsFunc(raw, control) {
		return errors.New("must be an absolute http or https URL")
	}
	if address, err := netip.ParseAddr(u.Hostname()); err == nil {
		return Permit(address, allow)
	}
	return nil
}

// notPublic adds, to what net/netip knows, the special-purpose ranges that can lead into a private network.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"), // shared address space, used inside clouds
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"),
	netip.MustParsePrefix("64:ff9b:1::/48"),
	netip.MustParsePrefix("2002::/16"),
	netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

// Permit refuses an address that is not public, unless it is in allow.
func Permit(address netip.Addr, allow []netip.Prefix) error {
	address = address.Unmap().WithZone("")
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	contains := func(p netip.Prefix) bool { return p.Contains(address) }
	public := address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(notPublic, contains)
	if public || slices.ContainsFunc(allow, contains) {
		return nil
	}
	return errors.New(address.String() + " is not a public address, and is not listed in callbacks.allow")
}
