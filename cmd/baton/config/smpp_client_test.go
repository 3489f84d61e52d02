package config_test

import (
	"strings"
	"testing"
)

func TestCarrierSettingsThatCannotWork(t *testing.T) {
	for fields, want := range map[string]string{
		"backup: ['a.example:1', b]":             "backup[1]: must be the carrier's host:port",
		"receive_address: 'a.example:1'":         "receive_address: needs receivers",
		"version: 3.3, max_binds: 1":             "max_binds: must be at least 2",
		"version: 3.3, concat: sar":              "concat: must be udh or udh16",
		"charset: utf8":                          "charset: must be gsm,",
		"tls: {ca_file: absent.pem}":             "tls: ca_file: open",
		"tls: {cert_file: a.pem}":                "must be set together",
		"tlvs: [{tag: 0x1400, value: hello}]":    "tlvs[0]: value must be pairs",
		"tlvs: [{tag: 0x1400, int: 256}]":        "tlvs[0]: int does not fit",
		"tlvs: [{tag: 0x1400, text: a, int: 1}]": "tlvs[0]: must have one of",
		"tlvs: [{tag: 0x0424, text: a}]":         "tlvs[0].tag: is one that Baton writes",
		"tlvs: [{tag: 0x1400, int: 1, size: 5}]": "tlvs[0].size: must be a whole number",
	} {
		if got := report(t, link(fields)); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: %q", fields, got)
		}
	}
}

func TestConstantTLVs(t *testing.T) {
	c := load(t, file(t, link(`tls: {}, tlvs: [{tag: 0x1400, value: 0010}, {tag: 1, text: 007, terminated: true}, {tag: 2, int: 258, size: 4}]`)))
	equal(t, c.Providers[0].SMPP.TLS != nil, true)
	for i, want := range []string{"\x00\x10", "007\x00", "\x00\x00\x01\x02"} {
		got, _ := c.Providers[0].SMPP.TLVs[i].Octets()
		equal(t, string(got), want)
	}
}
