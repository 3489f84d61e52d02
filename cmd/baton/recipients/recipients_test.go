package recipients_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/baton/baton/cmd/baton/recipients"
)

func read(file string, o recipients.Options) string {
	list, err := recipients.Open(strings.NewReader(file), o)
	if err != nil {
		return err.Error()
	}
	var all strings.Builder
	for row, err := range list.Rows() {
		switch {
		case err != nil:
			return err.Error()
		case row.Fault != nil:
			return fmt.Sprintf("line %d: %v", row.Line, row.Fault)
		}
		fmt.Fprintf(&all, "%s %s|", strings.TrimPrefix(row.To, "+"), row.Text)
	}
	return all.String()
}

func TestEveryWayOfSavingGivesTheSameMessages(t *testing.T) {
	const clean = "to,text\n+99912345601,\"Hi, Zoë\"\n+99912345602,Bye; now\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("To\tText\r\n99912345601\tHi, Zoë\r\n99912345602\tBye; now\r\n")
	for name, file := range map[string]string{
		"clean":        clean,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":           strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":       utf16,
		"semicolons":   "sep=;\nMESSAGE;Phone Number;\nHi, Zoë;99912345601,0;\n;;\n\"Bye; now\";9,9912345602E+10;\n",
		"titles":       "Recipients,\nExported,2027-01-02\n\n" + clean,
		"no heading":   clean[len("to,text\n"):],
		"only a title": "Spring sale\n" + clean[len("to,text\n"):],
		"counted rows": "Number,Mobile,Text\n1,99912345601.0,\"Hi, Zoë\"\n2,'+999 123-456-02,Bye; now",
		"grouped":      "to,text\n\"99,912,345,601.00\", \"Hi, Zoë\"\nto,text\n\u202a+999\u202f12345602\u202c,Bye; now",
	} {
		if got := read(file, recipients.Options{}); got != "99912345601 Hi, Zoë|99912345602 Bye; now|" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestALastGroupOfZerosIsPartOfTheNumber(t *testing.T) {
	if got := read("to;text\n999.123.456.00;dots\n99.912.345.601,00;decimals", recipients.Options{}); got != "99912345600 dots|99912345601 decimals|" {
		t.Error(got)
	}
}

func TestOptionsAndDoubts(t *testing.T) {
	type o = recipients.Options
	hi := o{Text: "Hi"}
	for _, c := range []struct {
		file    string
		options o
		want    string
	}{
		{"First Name,to,x\nAnn,99912345601,", o{Text: "{{{first_name}}} {2}{x?}"}, "99912345601 {Ann} 99912345601|"},
		{"99912345601,0\n99912345602,0", hi, "99912345601 Hi|99912345602 Hi|"},
		{"to,text\n99912345601,Zo\xeb", o{Charset: "windows-1252"}, "99912345601 Zoë|"},
		{"Kunde;Handy\n12345678;99912345601", o{Text: "Hi", Column: "handy"}, "99912345601 Hi|"},
		{"12345678;99912345601", o{Text: "Hi", Column: "2"}, "99912345601 Hi|"},
		{"to\n55501", hi, "55501 Hi|"},
		{"to,text\n99912345601,Zo\xeb", o{}, "line 2: the text is not utf-8"},
		{"to\n99912345601\n\n9.99123E+10", hi, "line 4: the spreadsheet has rounded"},
		{"9.99123E+10\n99912345601", hi, "line 1: the spreadsheet has rounded"},
		{"9991234560l\n99912345601", hi, "line 1: the recipient"},
		{"to\n-1234567", hi, "line 2: \"-1234567\" is a sum"},
		{"to,text\n99912345601,Hi, Ann", o{}, "line 2: has 3 cells"},
		{"to,text\n99912345601,\"Hi\n99912345602,Bye\n", o{}, "line 2: a quote is left open"},
		{"to,name\n99912345601,", o{Text: "Hi {name}"}, "line 2: has nothing for {name}"},
		{"to,name\n99912345601,#N/A", o{Text: "Hi {name}"}, "line 2: has the spreadsheet's error"},
		{"to,name\n99912345601,Ann", o{Text: "Hi {nam}"}, "{nam} in --text must name one column"},
		{"to,name\n99912345601,Ann", o{}, "it is not clear what to send"},
		{"phone,mobile\n99912345601,99912345602", hi, "line 1: several columns"},
		{"Kunde;Name\n12345678;Ann", hi, "line 2: it is not clear which column"},
		{"PK\x03\x04\x00", hi, "this is not a text file"},
		{"", hi, "there is no phone number"},
	} {
		if got := read(c.file, c.options); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q: got %s, want %s", c.file, got, c.want)
		}
	}
}
