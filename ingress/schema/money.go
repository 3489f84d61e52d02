package schema

import (
	"strings"

	"github.com/baton/baton/messages"
)

// Balance is a prepaid account's credit.
type Balance struct {
	Balance messages.Money `json:"balance"`
}

// Amount is money as a client writes it: a string or a number, read digit by digit either way.
type Amount messages.Money

// UnmarshalJSON implements json.Unmarshaler.
func (a *Amount) UnmarshalJSON(value []byte) error {
	amount, err := messages.ParseMoney(strings.Trim(string(value), `"`))
	if *a = Amount(amount); err != nil {
		return Invalid("amount", err.Error())
	}
	return nil
}
