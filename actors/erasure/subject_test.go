package erasure_test

import (
	"testing"

	"github.com/baton/baton/actors/accounts"
	"github.com/baton/baton/actors/erasure"
	"github.com/baton/baton/messages"
)

func TestANationalNumberIsRefusedWhereNoneIsStored(t *testing.T) {
	for home, refused := range map[messages.Country]bool{"GB": true, "": false} {
		_, err := erasure.NewSubject("07700 900123", []accounts.Account{{Name: "app", Permissions: accounts.Permissions{Home: home}}})
		if (err != nil) != refused {
			t.Errorf("in %q: got %v", home, err)
		}
	}
}
