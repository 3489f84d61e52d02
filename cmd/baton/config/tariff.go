package config

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/actors/numbering"
	"github.com/baton/baton/messages"
)

const maxRateSheet = 16 << 20

// Destination is a prefix, a country code or "default".
type Destination string

// Tariff is the amount for one part, by destination: a provider's costs, or an account's prices.
type Tariff map[Destination]messages.Money

// Table is the tariff as the gateway takes it.
func (t Tariff) Table() *numbering.Destinations[messages.Money] {
	if len(t) == 0 {
		return nil
	}
	amounts := make(map[string]messages.Money, len(t))
	for to, amount := range t {
		to, _ = parseDestination(string(to))
		amounts[string(to)] = amount
	}
	return numbering.NewDestinations(amounts)
}

// tariff repeats what reading a file checks, for a Config that a program has made.
func (k *checker) tariff(key Key, t Tariff) {
	wrong := map[Destination]string{}
	for to, amount := range t {
		if _, err := parseDestination(string(to)); err != nil {
			wrong[to] = err.Error()
		} else if amount < 0 {
			wrong[to] = "must not be negative"
		}
	}
	for _, to := range slices.Sorted(maps.Keys(wrong)) {
		k.require(false, key.field(printable(string(to))), wrong[to])
	}
}

func (k *checker) country(key Key, c messages.Country) {
	k.require(c == "" || numbering.Known(c), key, "must be a country's two-letter code, such as GR, GB or US")
}

func parseCountry(s string) (messages.Country, error) {
	return messages.Country(strings.ToUpper(s)), nil
}

var numberPrefix = regexp.MustCompile(`^\+?[0-9]{1,20}$`)

// prefixDigits drops a plus or a 00, as is done to the numbers that the prefix will meet.
func prefixDigits(prefix string) string {
	prefix = strings.TrimPrefix(prefix, "+")
	if rest, found := strings.CutPrefix(prefix, "00"); found && rest != "" && rest[0] != '0' {
		return rest
	}
	return prefix
}

// parseDestination takes no point in a number, since that is an amount in the wrong column, or a spreadsheet's float.
func parseDestination(s string) (Destination, error) {
	s = strings.TrimSpace(s)
	number, err := messages.ParseRecipient(s)
	switch upper := strings.ToUpper(s); {
	case err == nil && !strings.Contains(s, "."):
		return Destination(numbering.Canonical(numbering.International(prefixDigits(number.Value)), "")), nil
	case strings.EqualFold(s, numbering.Default):
		return numbering.Default, nil
	case numbering.Known(messages.Country(upper)):
		return Destination(upper), nil
	}
	return Destination(s), errors.New("must be a prefix of 1 to 20 digits, a country's two-letter code such as GB, or default")
}

// parseTariff reads a tariff that is not a mapping: one amount for everywhere, or a rate sheet in CSV.
func parseTariff(s string) (Tariff, error) {
	if !strings.ContainsAny(s, "\n;\t") && (!strings.Contains(s, ",") || strings.Trim(s, "0123456789,") == "") {
		amount, err := parseMoney(s)
		return Tariff{numbering.Default: amount}, err
	}
	t, sheet := Tariff{}, csv.NewReader(strings.NewReader(s))
	sheet.Comma, sheet.Comment, sheet.FieldsPerRecord, sheet.ReuseRecord = separatorOf(s), '#', -1, true
	for {
		row, err := sheet.Read()
		switch {
		case errors.Is(err, io.EOF) && len(t) == 0:
			return nil, errors.New("the rate sheet has no line with a destination and an amount")
		case errors.Is(err, io.EOF):
			return t, nil
		case err != nil:
			return nil, err
		}
		if row = slices.DeleteFunc(row, blank); len(row) == 0 || len(t) == 0 && heading(row) {
			continue
		}
		if err := t.add(row, sheet.Comma); err != nil {
			line, _ := sheet.FieldPos(0)
			return nil, fmt.Errorf("line %d of the rate sheet: %w", line, err)
		}
	}
}

var firstRate = regexp.MustCompile(`(?m)^[^#\n,;\t]+([,;\t])[ "]*[0-9]`)

// separatorOf goes by the first line with an amount. Where the comma is the decimal sign, spreadsheets use a semicolon.
func separatorOf(sheet string) rune {
	if found := firstRate.FindStringSubmatch(sheet); found != nil {
		return rune(found[1][0])
	}
	return ','
}

func blank(cell string) bool { return strings.TrimSpace(cell) == "" }

// heading is no rate that lacks its amount, such as "GR,n/a", and none with a misspelt destination. "To" is not Tonga.
func heading(row []string) bool {
	_, err := parseDestination(row[0])
	return (err != nil || strings.EqualFold(row[0], "to")) && !strings.ContainsAny(strings.Join(row[1:], ""), "0123456789") &&
		(len(row) > 1 || !strings.ContainsAny(row[0], ",;\t"))
}

func (t Tariff) add(row []string, separator rune) error {
	if len(row) != 2 {
		return errors.New("must be a destination and an amount")
	}
	to, err := parseDestination(row[0])
	if err != nil {
		return fmt.Errorf("the destination %w", err)
	}
	if _, repeated := t[to]; repeated {
		return errors.New("repeats an earlier destination")
	}
	amount := strings.TrimSpace(row[1])
	if separator == ';' {
		amount = strings.Replace(amount, ",", ".", 1)
	}
	if t[to], err = parseMoney(amount); err != nil {
		return fmt.Errorf("the amount %w", err)
	}
	return nil
}
