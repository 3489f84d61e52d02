package interop_test

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/cmd/baton/app"
	"github.com/baton/baton/cmd/baton/config"
	"github.com/baton/baton/cmd/baton/importer"
	"github.com/baton/baton/messages"
	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/providers/simulator"
	"github.com/baton/baton/test/stage"
)

const twoCarriers = `group = core
admin-interface = 127.0.0.1
admin-port = ADMIN
admin-password = secret
smsbox-interface = 127.0.0.1
smsbox-port = BOXES
unified-prefix = "9991,01;-,00"

group = smsc
smsc = smpp
smsc-id = north
host = 127.0.0.1
port = NORTH
transceiver-mode = true
smsc-username = gw
smsc-password = "p#\"${"
system-type = ""
allowed-prefix = "9991;+9991;\
99922"
preferred-prefix = "9991;+9991"
denied-smsc-id = south
preferred-smsc-id = north

group = smsc
smsc = smpp
smsc-id = south
host = 127.0.0.1
port = SOUTH
transceiver-mode = true
smsc-username = gw
smsc-password = "p#\"${"
system-type = ""
denied-prefix = "9993;99922"
allowed-prefix = 99931
denied-smsc-id = north
dest-addr-ton = 1
dest-addr-npi = 1
source-addr-ton = 3
alt-charset = ISO-8859-1
service-type = CMT

group = smpp-tlv
name = campaign
tag = 0x1400
type = integer
length = 2

group = smpp-tlv
name = entity
tag = 0x1401
type = nulterminated
length = 20
const = "0012"
smsc-id = south

group = smsbox
bearerbox-host = 127.0.0.1
sendsms-interface = 127.0.0.1
sendsms-port = SENDSMS
global-sender = 55500

group = sendsms-user
username = shop
password = secret
max-messages = 3
concatenation = true
black-list-regex = "^99944"

group = sendsms-user
username = bank
password = secret
forced-smsc = south
faked-sender = Bank

group = sendsms-user
username = news
password = secret
default-smsc = south
default-sender = "+99955501"

group = sendsms-user
username = remote
password = secret
user-deny-ip = "*.*.*.*"
user-allow-ip = "10.*.*.*"

group = sms-service
keyword = quiz
aliases = play
name = quiz
get-url = "APPLICATION/quiz?from=%p&word=%k&rest=%r&by=%i&service=%n"

group = sms-service
keyword = default
max-messages = 0
get-url = "APPLICATION/other?from=%p&text=%a"
`

// Each request, and the submits and callbacks that it makes. One that makes none is refused.
var importedRequests = []struct {
	query  string
	events int
}{
	{"user=shop&to=99910000001&from=Shop&text=Preferred", 3},
	{"user=shop&to=%2B99910000002&from=%2B99955502&text=Plus", 3},
	{"user=shop&to=010000003&text=National", 3},
	{"user=shop&to=0099920000004&text=Caf%C3%A9+%40", 3},
	{"user=shop&to=99922000005&text=%CE%B1%D0%B6&coding=2&charset=UTF-8", 3},
	{"user=shop&to=99931000006&text=Exception&validity=90&priority=2&pid=64", 3},
	{"user=shop&to=99910000007&text=Labelled&smsc=south", 3},
	{"user=shop&to=99910000008&text=Flash&mclass=0&smsc=unknown&meta-data=%3Fsmpp%3Fcampaign%3D7", 3},
	{"user=shop&to=99910000009&text=" + strings.Repeat("long+", 40), 4},
	{"user=shop&to=99920000010&text=%01%02&udh=%06%05%04%0B%84%23%F0", 3},
	{"user=shop&to=99910000066&text=Undelivered", 3},
	{"user=shop&to=99920000077&text=Rejected", 2},
	{"user=bank&to=99910000011&from=Other&text=Forced&smsc=north", 3},
	{"user=news&to=99910000012&text=Default", 3},
	{"user=news&to=99910000013&text=Chosen&smsc=north", 3},
	{"user=shop&to=99930000014&text=Denied", 0},
	{"user=shop&to=99920000015&text=Barred&smsc=north", 0},
	{"user=bank&to=99922000016&text=Forced", 0},
	{"user=shop&to=99944000017&text=Listed", 0},
	{"user=remote&to=99910000018&text=Elsewhere", 0},
}

func TestAnImportedConfigurationDoesWhatKannelDid(t *testing.T) {
	need(t, "apt-get install kannel", "test", "-x", "/usr/sbin/bearerbox")
	var inKannel, inBaton []string
	t.Run("Kannel", func(t *testing.T) { inKannel = observe(t, runInKannel) })
	t.Run("Baton", func(t *testing.T) { inBaton = observe(t, runInBaton) })
	for i := range min(len(inKannel), len(inBaton)) {
		if inKannel[i] != inBaton[i] {
			t.Errorf("Kannel: %s\nBaton:  %s", inKannel[i], inBaton[i])
		}
	}
}

// observe gives all that the carriers and the application saw of one gateway, sorted.
func observe(t *testing.T, run func(t *testing.T, path, admin, sendsms string)) []string {
	seen := newReports()
	application := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen <- report{Text: r.URL.Path + " " + r.URL.Query().Encode()}
		_, _ = io.WriteString(w, "Thank you")
	}))
	t.Cleanup(application.Close)
	north, south := watchedCarrier(t, "north", seen), watchedCarrier(t, "south", seen)
	admin, sendsms := freePort(), freePort()
	port := func(c stage.Carrier) string { _, port, _ := net.SplitHostPort(c.Addr()); return port }
	source := strings.NewReplacer("ADMIN", admin, "BOXES", freePort(), "SENDSMS", sendsms, "NORTH", port(north), "SOUTH", port(south), "APPLICATION", application.URL).Replace(twoCarriers)
	run(t, stage.WriteFile(t, "kannel.conf", []byte(source)), "http://127.0.0.1:"+admin, "http://127.0.0.1:"+sendsms)

	events := 3 // the two services' calls, and one reply
	for _, r := range importedRequests {
		const reportQuery = "%2Freport%3Fstate%3D%25d%26to%3D%25p%26from%3D%25P%26by%3D%25i%26user%3D%25n"
		if r.events > 0 { // Kannel would report a refusal as well as answer with it
			r.query += "&dlr-mask=27&dlr-url=" + application.URL + reportQuery
		}
		answer, err := page("http://127.0.0.1:" + sendsms + "/cgi-bin/sendsms?pass=secret&" + r.query)
		if events += r.events; err != nil || strings.HasPrefix(answer, "0: Accepted") != (r.events > 0) {
			t.Fatalf("%s is answered %q, %v", r.query, answer, err)
		}
	}
	handset, service := messages.Address{Value: "99910000020", TON: 1, NPI: 1}, messages.Address{Value: "55501", NPI: 1}
	stage.Check(t, south.SendInbound(simulator.Inbound{From: handset, To: service, Text: "Play red or blue"}))
	stage.Check(t, north.SendInbound(simulator.Inbound{From: handset, To: service, Text: "Something else"}))
	lines := make([]string, events)
	for i := range lines {
		lines[i] = seen.next(t).Text
	}
	slices.Sort(lines)
	return lines
}

func watchedCarrier(t *testing.T, name string, seen reports) stage.Carrier {
	return stage.StartCarrier(t, simulator.Options{SystemID: "gw", Password: `p#"${`, ReceiptDelay: 100 * time.Millisecond, OnSubmit: func(s *simulator.Submit) simulator.Verdict {
		seen <- report{Text: name + " " + onTheWire(s.ShortMessage)}
		switch {
		case strings.HasSuffix(s.To.Value, "66"):
			s.Planned.State = messages.Failed
		case strings.HasSuffix(s.To.Value, "77"):
			s.Planned.Status = 0x0B
		}
		return s.Planned
	}})
}

// onTheWire leaves out a long message's reference, and the documented differences: registered_delivery and more_messages_to_send.
func onTheWire(m smpp.ShortMessage) string {
	const moreMessagesToSend, reference = 0x0426, 3
	c := m.Content
	if c.TLVs = smpp.WithoutTLVs(c.TLVs, moreMessagesToSend); c.Piece.Valid() {
		c.UDH, c.Piece = slices.Delete(slices.Clone(c.UDH), reference, reference+1), messages.Piece{}
	}
	var validity time.Duration
	if m.Validity.At != 0 {
		validity = time.Until(m.Validity.At.Time()).Round(10 * time.Minute)
	}
	return fmt.Sprintf("%#v %#v %+v valid %v %v, schedule %v, replace %d", m.To, m.From, c, validity, m.Validity.After, m.Schedule, m.ReplaceIfPresent)
}

func runInKannel(t *testing.T, path, admin, sendsms string) {
	startBox(t, "bearerbox", path)
	awaitWords(t, admin+"/status.txt", "(online", 2)
	startBox(t, "smsbox", path)
	awaitWords(t, admin+"/status.txt", "smsbox:", 1)
	awaitWords(t, sendsms+"/cgi-bin/sendsms", "Authorization failed", 1)
}

// runInBaton adds what the importer's last note asks for, since the reports go to loopback, and a page that shows the links.
func runInBaton(t *testing.T, path, _, sendsms string) {
	imported, err := importer.Kannel(path)
	stage.Check(t, err)
	t.Log(imported.YAML)
	c, err := config.Load(stage.WriteFile(t, "baton.yaml", []byte(imported.YAML+"callbacks: {allow: 127.0.0.1}\n")))
	stage.Check(t, err)
	c.Kannel.StatusPassword = "secret"
	a, err := app.Start(c, app.Options{Log: zerolog.New(t.Output()).Level(zerolog.WarnLevel)})
	stage.Check(t, err)
	t.Cleanup(func() { stage.Check(t, a.Shutdown()) })
	stage.Check(t, a.AwaitReady(stage.Patient(t)))
	awaitWords(t, sendsms+"/status.txt?password=secret", "(online", 2)
}

func awaitWords(t *testing.T, address, words string, times int) {
	t.Helper()
	stage.Eventually(t, func() error {
		if body, err := page(address); strings.Count(body, words) != times {
			return cmp.Or(err, fmt.Errorf("%q is not %d times in %q", words, times, body))
		}
		return nil
	})
}
