// Package importer turns a Kannel or Sendium configuration into Baton's.
//
// A setting counts as carried over once it has been taken, so whatever no rule here knows of is reported.
// Where a restriction cannot be expressed, the accounts that it binds are held, and send nothing.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/messages"
)

// Result is an import.
type Result struct {
	YAML  string
	Notes []Note // in the order of their files and lines
	Held  []messages.AccountName
}

// Note says what became of a setting that Baton does not take as it stands. It quotes no secret.
type Note struct {
	File      string
	Line      int
	Key, Text string
}

func (n Note) String() string {
	if n.Line == 0 {
		return fmt.Sprintf("%s: %s: %s", n.File, n.Key, n.Text)
	}
	return fmt.Sprintf("%s:%d: %s: %s", n.File, n.Line, n.Key, n.Text)
}

const (
	resultName                   = "baton.yaml"
	heldLane   messages.LaneName = "held"
)

// draft is an import under way.
type draft struct {
	config.Config
	settings []*setting
	notes    []Note
	faults   []error
	held     map[messages.AccountName]bool
	holdsAll bool
	bytes    int // read so far
}

// fail reports a setting with which no faithful result is possible.
func (d *draft) fail(s *setting, text string) {
	d.faults = append(d.faults, errors.New(s.note(text).String()))
}

// remark reports a setting that is carried over with a difference.
func (d *draft) remark(s *setting, format string, args ...any) {
	s.taken = true
	d.notes = append(d.notes, s.note(fmt.Sprintf(format, args...)))
}

// drop reports a setting that is not carried over, and why.
func (d *draft) drop(s *setting, format string, args ...any) {
	d.remark(s, "not carried over: "+format, args...)
}

// hold stops accounts from sending until the operator has dealt with a setting. With no names it stops all.
func (d *draft) hold(s *setting, remedy string, names ...messages.AccountName) {
	d.drop(s, "sending is HELD until you %s", remedy)
	d.holdsAll = d.holdsAll || len(names) == 0
	if d.held == nil {
		d.held = map[messages.AccountName]bool{}
	}
	for _, name := range names {
		d.held[name] = true
	}
}

// applyHolds also closes the default lane to the held, since a JSON client may name its lane.
func (d *draft) applyHolds(lane config.Lane) (held []messages.AccountName) {
	for _, a := range d.Accounts {
		if d.holdsAll || d.held[a.Name] {
			held = append(held, a.Name)
		} else {
			lane.Writers = append(lane.Writers, string(a.Name))
		}
	}
	if len(held) == 0 {
		lane.Writers = nil
	}
	lane.Name, lane.Paused = messages.DefaultLane, len(held) == len(d.Accounts)
	if lane.Paused || lane.Writers != nil || lane.Validity > 0 {
		d.Lanes = append(d.Lanes, lane)
	}
	if lane.Writers != nil {
		d.Lanes = append(d.Lanes, config.Lane{Name: heldLane, Paused: true})
		for i := range d.Accounts {
			if a := &d.Accounts[i]; d.held[a.Name] {
				a.Lane = heldLane
			}
		}
	}
	return held
}

// finish gives the notes even if there is no result, since they say what was left out and why.
func (d *draft) finish(source string, lane config.Lane) (Result, error) {
	var r Result
	if d.requireParts(); len(d.faults) == 0 {
		r.Held = d.applyHolds(lane)
		r.YAML = "# Imported from " + source + ". It holds passwords, so keep it private.\n" + marshal(d.Config)
		d.review()
	}
	for _, s := range d.settings {
		if !s.taken {
			d.notes = append(d.notes, s.note(strings.TrimSuffix("not carried over: "+hint(s.key), ": ")))
		}
	}
	slices.SortStableFunc(d.notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(min(b.Line, 1), min(a.Line, 1)), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	r.Notes = slices.Compact(d.notes)
	return r, errors.Join(d.faults...)
}

func (d *draft) requireParts() {
	switch {
	case len(d.faults) > 0:
	case len(d.Providers) == 0:
		d.faults = append(d.faults, errors.New("there is no SMPP carrier to import; baton init writes a configuration from nothing"))
	case len(d.Accounts) == 0:
		d.faults = append(d.faults, errors.New("there is no user or login to import, so nobody could send"))
	case len(d.Routes) == 0:
		d.faults = append(d.faults, errors.New("the routing rules let no message reach a carrier that was imported"))
	}
}

// review passes on what baton check will say, such as that a certificate is not on this host.
func (d *draft) review() {
	problems, _ := errors.AsType[config.Problems](d.Check())
	for _, p := range problems {
		d.notes = append(d.notes, Note{File: resultName, Key: string(p.Key), Text: "baton check will refuse this: " + p.Detail})
	}
	d.notes = append(d.notes, Note{File: resultName, Key: "callbacks.allow", Text: "if clients give a dlr-url on loopback or a private network, list that network here, or their requests are refused"})
}

// freeName fits a name to Baton's rules, and numbers it if it is in use.
func freeName[T ~string](wish string, used func(T) bool) T {
	const longest = 56
	wish = strings.Map(func(r rune) rune {
		if strings.ContainsRune("/,:", r) || unicode.IsControl(r) {
			return '-'
		}
		return r
	}, wish)
	wish = strings.TrimSpace(strings.ToValidUTF8(wish[:min(len(wish), longest)], ""))
	name := T(wish)
	for n := 2; used(name); n++ {
		name = T(fmt.Sprint(wish, "-", n))
	}
	return name
}

func (d *draft) account(name messages.AccountName) *config.Account {
	for i := range d.Accounts {
		if d.Accounts[i].Name == name {
			return &d.Accounts[i]
		}
	}
	return nil
}

// usable reports whether a login can keep its name and password, without which its client could not use it.
func (d *draft) usable(at *setting, a *config.Account) bool {
	const longest = 64
	switch name := string(a.Name); {
	case name == "" || a.Password == "":
		d.drop(at, "an account needs a name and a password")
	case len(name) > longest || strings.ContainsAny(name, "/,:") || name != strings.TrimSpace(name):
		d.drop(at, "an account's name has at most 64 bytes, and no slash, comma or colon")
	case a.AllowFrom != nil && len(a.AllowFrom) == 0:
		d.drop(at, "no address may log in as this user")
	default:
		return true
	}
	return false
}

// addBindPassword lets an account that sends over HTTP bind too, if one account can stand for both logins.
func addBindPassword(to, login *config.Account) bool {
	const longest = 8 // SMPP 3.4 section 4.1.1
	if to.SMPPPassword != "" || !slices.Equal(to.AllowFrom, login.AllowFrom) || to.Password != login.Password && len(login.Password) > longest {
		return false
	}
	if to.Password != login.Password {
		to.SMPPPassword = login.Password
	}
	return true
}
