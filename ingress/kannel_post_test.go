package ingress_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// postSMS takes X-Kannel headers as "Name=value". They replace those of a complete request.
func (g *gateway) postSMS(contentType, body string, fields ...string) answer {
	g.t.Helper()
	options := []option{header("Content-Type", contentType)}
	for _, field := range append([]string{"Username=app", "Password=" + password, "From=Shop", "To=" + recipient}, fields...) {
		name, value, _ := strings.Cut(field, "=")
		options = append(options, header("X-Kannel-"+name, value))
	}
	return g.do(g.http, "POST "+sendSMS+"to=9990&text=unread", body, options...)
}

func inXML(elements string) string {
	return `<message><submit><da><number>+9991</number></da><oa><number>Shop</number></oa>
		<from><username>app</username><password>` + password + `</password></from>` + elements + `</submit></message>`
}

func TestPostedBodiesAreReadByTheirType(t *testing.T) {
	g := start(t)
	for _, c := range []struct{ contentType, body, field, want string }{
		{"text/plain", "a\xe9%41+", "Coding=", "00 61052534312b"},
		{"Text/Plain; charset=\"utf-8\"", "éя", "Coding=", "08 00e9044f"},
		{"text/plain", "\xe9", "Coding=2", "08 00e9"},
		{"text/plain", "@", "UDH=020100", "00 02010000"},
		{"text/plain", "a", "MClass=0", "f0 61"},
		{"application/octet-stream", "\x00\xff", "UDH=%02%01%00", "04 02010000ff"},
		{"application/octet-stream", "\x04O", "Coding=2", "08 044f"},
		{"", "\xff", "Coding=", "04 ff"},
		{"text/xml", inXML("<ud>a+%41&amp;é</ud>"), "Coding=1", "00 6120412605"},
		{"text/xml", `<?xml version="1.0" encoding="ISO-8859-1"?>` + inXML("<ud>\xe9</ud><dcs><coding>2</coding></dcs>"), "To=0", "08 00e9"},
		{"text/xml", inXML(`<udh>%02%01%00</udh><ud type="binary">00ff</ud><dcs><coding>1</coding><mclass>2</mclass></dcs>`), "Password=", "f6 02010000ff"},
	} {
		a := g.postSMS(c.contentType, c.body, c.field)
		if replied(t, c.body, a, 202, "0: Accepted for delivery"); a.status == 202 {
			got := next(t, g.submits).Content
			equal(t, c.body, fmt.Sprintf("%02x %x%x", got.DataCoding, got.UDH, got.Data), c.want)
		}
	}
}

func TestPostCarriesTheParameters(t *testing.T) {
	g := start(t)
	base, calls := hook(t)
	for _, post := range []func() answer{
		func() answer {
			return g.postSMS("text/plain", "hi", "To=+9991", "PID=65", "Priority=2", "RPI=1", "BInfo=AB", "Validity=90", "Account=shop",
				"Meta-Data=?smpp?count=3", "DLR-Mask=1", "DLR-URL="+base+"/%d/%41")
		},
		func() answer {
			return g.postSMS("text/xml", inXML(`<ud>hi</ud><pid>65</pid><priority>2</priority><rpi>1</rpi><vp><delay>90</delay></vp>
				<from><binfo>AB</binfo><account>shop</account></from><meta-data>?smpp?count=3</meta-data>
				<statusrequest><dlr-mask>1</dlr-mask><dlr-url>`+base+`/%d/%41</dlr-url></statusrequest>`))
		},
	} {
		id := post().header.Get("X-Message-Id")
		s := next(t, g.submits)
		c := s.Content
		equal(t, "the fields", fmt.Sprintf("%s %d %d %x %s %x", s.To, c.ProtocolID, c.PriorityFlag, c.ESMClass, c.ServiceType, c.TLVs), "+9991 65 2 83 AB 140000020003")
		near(t, "the validity", s.Validity.After, 90*time.Minute)
		equal(t, "the callback", next(t, calls)[0], "/1/%41")
		equal(t, "the reference", g.awaitState(id, "delivered").text("reference"), "shop")
	}
}

func TestPostRefuses(t *testing.T) {
	g := start(t)
	const badBody = "Charset or body misformed, rejected"
	for _, c := range []struct {
		contentType, body, field string
		status                   int
		want                     string
	}{
		{"application/x-www-form-urlencoded", complete, "PID=", 400, "Invalid content-type"},
		{"application/json", "{}", "Password=", 400, "Invalid content-type"},
		{"text/html", "a", "PID=", 415, "Unsupported content-type, rejected"},
		{"text/plain", "a", "Password=guess", 403, "Authorization failed for sendsms"},
		{"text/plain", "a", "To=", 400, "Empty receiver number not allowed, rejected"},
		{"text/plain", "a", "UDH=0500", 400, "UDH field misformed, rejected"},
		{"text/plain", strings.Repeat("a", 64<<10+1), "PID=", 400, "Text is too long, rejected"},
		{"text/plain; charset=utf-8", "\xff", "PID=", 400, badBody},
		{"text/xml", inXML("<ud>"), "PID=", 400, badBody},
		{"text/xml", inXML("</submit><submit>"), "PID=", 400, badBody},
		{"text/xml", `<!DOCTYPE message [<!ENTITY e "text">]>` + inXML("<ud>&e;</ud>"), "PID=", 400, badBody},
	} {
		replied(t, fmt.Sprintf("%s %.200s", c.contentType, c.body), g.postSMS(c.contentType, c.body, c.field), c.status, c.want)
	}
	g.sentNothing()
}
