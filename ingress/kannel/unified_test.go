package kannel

import "testing"

func TestUnifiedPrefix(t *testing.T) {
	for _, c := range []struct {
		rules    UnifiedPrefix
		to, want string
	}{
		{"", "0123  00999", "0123  00999"},
		{"+999,00999,0;+,00", "0123 00999123 +999123 999123", "+999123 +999123 +999123 999123"},
		{"00999,0", "00999123 0123", "00999123 00999123"},
		{"-,+,00", "+999123 00999123", "999123 999123"},
		{"+,00,", "999123 +999123", "+999123 +999123"},
	} {
		if got := c.rules.apply(c.to); got != c.want {
			t.Errorf("%q makes %q of %q, want %q", c.rules, got, c.to, c.want)
		}
	}
}
