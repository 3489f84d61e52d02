package config

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/baton/baton/actors/callbackurl"
	"github.com/baton/baton/actors/inbound"
	"github.com/baton/baton/messages"
)

// Inbound says which handsets' messages an account gets, and how. With neither URL they go to its SMPP binds.
type Inbound struct {
	Numbers    []string `yaml:"numbers"`
	Keywords   []string `yaml:"keywords"`
	URL        string   `yaml:"url"`
	GetURL     string   `yaml:"get_url"`
	Reply      bool     `yaml:"reply"`
	StreamOnly bool     `yaml:"stream_only"`
}

// Rule is the setting as the gateway takes it.
func (in *Inbound) Rule(account messages.AccountName) inbound.Rule {
	way := messages.Return{Via: messages.ViaSMPP}
	switch {
	case in.URL != "":
		way = messages.Return{Via: messages.ViaCallback, URL: in.URL}
	case in.GetURL != "" && in.Reply:
		way = messages.Return{Via: messages.ViaGetURLReply, URL: in.GetURL}
	case in.GetURL != "":
		way = messages.Return{Via: messages.ViaGetURL, URL: in.GetURL}
	case in.StreamOnly:
		way = messages.Return{}
	}
	return inbound.Rule{Account: account, Numbers: in.Numbers, Keywords: in.Keywords, Return: way}
}

var inboundNumber = regexp.MustCompile(`^\+?[0-9A-Za-z]{1,20}$`)

func (k *checker) inbound(c *Config) {
	claimed := map[inbound.Pattern]Key{}
	for i, a := range c.Accounts {
		for j, in := range a.Inbound {
			key := Key("accounts").item(i).field("inbound").item(j)
			k.inboundRule(key, &in)
			rule := in.Rule(a.Name)
			if rule.Return.Via.OverHTTP() {
				err := callbackurl.Check(rule.Return.URL, slices.Concat(c.Callbacks.Allow, a.Callbacks.Allow))
				k.require(err == nil, key, fmt.Sprint("its URL: ", err), "callbacks.allow")
			}
			for _, p := range rule.Patterns() {
				k.require(claimed[p] == "" || claimed[p] == key, key, "takes the same number and keyword as "+string(claimed[p]))
				claimed[p] = key
			}
		}
	}
}

func (k *checker) inboundRule(key Key, in *Inbound) {
	for i, number := range in.Numbers {
		k.require(inboundNumber.MatchString(number), key.field("numbers").item(i), "must be a number or a name of up to 20 characters, with no spaces")
	}
	for i, word := range in.Keywords {
		k.require(!strings.ContainsFunc(word, unicode.IsSpace), key.field("keywords").item(i), "must be one word")
	}
	k.require(in.Numbers == nil || len(in.Numbers) > 0, key.field("numbers"), "is empty; leave it out to take every number")
	k.require(in.Keywords == nil || len(in.Keywords) > 0, key.field("keywords"), "is empty; leave it out to take every text")
	k.require(in.URL == "" || in.GetURL == "", key.field("get_url"), "cannot be set together with url")
	k.require(!in.Reply || in.GetURL != "", key.field("reply"), "needs get_url", key.field("get_url"))
	k.require(!in.StreamOnly || in.URL+in.GetURL == "", key.field("stream_only"), "cannot be set together with a URL")
}
