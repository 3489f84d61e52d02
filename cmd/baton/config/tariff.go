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

func parseDestination(s string) (Destination, error) {
	switch upper := strings.ToUpper(s); {
	case numberPrefix.MatchString(s):
		return Destination(prefixDigits(s)), nil
	case strings.EqualFold(s, numbering.Default):
		return numbering.Default, nil
	case numbering.Known(messages.Country(upper)):
		return Destination(upper), nil
	}
	return Destination(s), errors.New("must be a prefix of 1 to 20 digits, a country's two-letter code such as GB, or default")
}

// parseTariff reads a tariff that is not a mapping: one amount for everywhere, or a rate sheet in CSV.
func parseTariff(s string) (Tariff, error) {
	if !strings.Contains(s, "\n") && !strings.Contains(s, ".") || !strings.Contains(s, ",") {
		amount, err := parseMoney(s)
		return Tariff{numbering.Default: amount}, err
	}
	t, sheet := Tariff{}, csv.NewReader(strings.NewReader(s))
	sheet.Comment, sheet.FieldsPerRecord, sheet.ReuseRecord = '#', -1, true
	for first := true; ; first = false {
		row, err := sheet.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			return nil, err
		}
		if heading := first && !strings.ContainsAny(strings.Join(row, ""), "0123456789"); heading {
			continue
		}
		if err := t.add(row); err != nil {
			line, _ := sheet.FieldPos(0)
			return nil, fmt.Errorf("line %d of the rate sheet: %w", line, err)
		}
	}
}

func (t Tariff) add(row []string) error {
	if len(row) != 2 {
		return errors.New("must be a destination, a comma and an amount")
	}
	to, err := parseDestination(strings.TrimSpace(row[0]))
	if err != nil {
		return fmt.Errorf("the destination %w", err)
	}
	if _, repeated := t[to]; repeated {
		return errors.New("repeats an earlier destination")
	}
	if t[to], err = parseMoney(strings.TrimSpace(row[1])); err != nil {
		return fmt.Errorf("the amount %w", err)
	}
	return nil
}
