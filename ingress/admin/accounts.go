package admin

import (
	"fmt"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
	"github.com/baton/baton/ingress/schema"
	"github.com/baton/baton/messages"
)

const (
	optOutsAtOnce = 1000
	maxOptOutBody = 64 << 10
)

type accountView struct {
	Name    messages.AccountName `json:"name"`
	Tags    []string             `json:"tags"`
	OptOut  bool                 `json:"opt_out"`
	Prepaid bool                 `json:"prepaid"`
	Balance *messages.Money      `json:"balance,omitempty"`
}

type accountList struct {
	Accounts []accountView `json:"accounts"`
}

func (a api) accounts(c echo.Context) error {
	all := a.gateway.Accounts().All()
	names := make([]messages.AccountName, len(all))
	for i, account := range all {
		names[i] = account.Name
	}
	balances, err := a.gateway.Balances(c.Request().Context(), names...)
	if err != nil {
		return err
	}
	var list accountList
	for i, account := range all {
		view := accountView{Name: account.Name, Tags: account.Tags, OptOut: account.OptOut != nil, Prepaid: account.Prepaid}
		if account.Prepaid {
			view.Balance = &balances[i]
		}
		list.Accounts = append(list.Accounts, view)
	}
	return listener.WriteJSON(c, http.StatusOK, &list)
}

func (a api) balance(c echo.Context) error {
	balance, err := a.gateway.Balance(c.Request().Context(), named[messages.AccountName](c))
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, &schema.Balance{Balance: balance})
}

type topUp struct {
	Amount schema.Amount `json:"amount"`
}

func (a api) topUp(c echo.Context) error {
	request, err := readBody[topUp](c, maxBody)
	if err != nil {
		return err
	} else if request.Amount == 0 {
		return schema.Invalid("amount", "is required, and must not be zero")
	}
	key, err := listener.IdempotencyKey(c.Request().Header)
	if err != nil {
		return err
	}
	balance, err := a.gateway.TopUp(c.Request().Context(), operator(c), named[messages.AccountName](c), messages.Money(request.Amount), key)
	if err != nil {
		return err
	}
	return listener.WriteJSON(c, http.StatusOK, &schema.Balance{Balance: balance})
}

type optOutView struct {
	Number string    `json:"number"`
	Since  time.Time `json:"since"`
}

type optOutList struct {
	OptOuts []optOutView `json:"opt_outs"`
}

func (a api) optOuts(c echo.Context) error {
	entries, err := a.gateway.OptOuts(c.Request().Context(), named[messages.AccountName](c), c.QueryParam("after"), optOutsAtOnce)
	if err != nil {
		return err
	}
	var list optOutList
	for _, e := range entries {
		list.OptOuts = append(list.OptOuts, optOutView{e.Digits, e.Since.Time()})
	}
	return listener.WriteJSON(c, http.StatusOK, &list)
}

type numberList struct {
	Numbers []string `json:"numbers"`
}

func (a api) setOptOut(out bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		list, err := readBody[numberList](c, maxOptOutBody)
		if err != nil {
			return err
		} else if len(list.Numbers) == 0 || len(list.Numbers) > optOutsAtOnce {
			return schema.Invalid("numbers", fmt.Sprintf("must list 1 to %d", optOutsAtOnce))
		}
		numbers := make([]messages.Address, len(list.Numbers))
		for i, number := range list.Numbers {
			if numbers[i], err = messages.ParseRecipient(number); err != nil {
				return schema.Invalid(messages.Field(fmt.Sprint("numbers.", i)), err.Error())
			}
		}
		if err = a.gateway.SetOptOut(c.Request().Context(), operator(c), named[messages.AccountName](c), numbers, out); err != nil {
			return err
		}
		return c.NoContent(http.StatusNoContent)
	}
}
