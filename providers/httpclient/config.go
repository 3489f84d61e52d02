package httpclient

import "time"

// Config describes a provider's API. It is providers[].http in the configuration file, and zero stands for the default.
type Config struct {
	Method    string              `yaml:"method"`
	URL       Template            `yaml:"url"`
	Query     map[string]Template `yaml:"query"`
	Headers   map[string]Template `yaml:"headers"`
	BasicAuth *BasicAuth          `yaml:"basic_auth"`
	Form      map[string]Template `yaml:"form"`
	JSON      Template            `yaml:"json"`

	Encodings   map[string]string `yaml:"encodings"` // the provider's words for {{encoding}}
	MinValidity time.Duration     `yaml:"min_validity"`
	MaxValidity time.Duration     `yaml:"max_validity"`

	Window          int           `yaml:"window" max:"1000"`
	ConnectTimeout  time.Duration `yaml:"connect_timeout"`
	ResponseTimeout time.Duration `yaml:"response_timeout"`

	Answer  Answer   `yaml:"answer"`
	Webhook *Webhook `yaml:"webhook"`
}

// Template is text with placeholders, such as {{to}}.
type Template string

// BasicAuth is a login for HTTP's Basic scheme.
type BasicAuth struct {
	Username string `yaml:"username"`
	Password string `yaml:"password,zero"`
}

// Answer says how to read the answer to a request.
type Answer struct {
	ID       Source            `yaml:"id"`
	Code     Source            `yaml:"code"`
	OnCode   map[string]Action `yaml:"on_code"`
	OnStatus map[int]Action    `yaml:"on_status"`
}

// Source says where a value stands in an answer. One of its fields is set, or none.
type Source struct {
	JSON   Path   `yaml:"json"`
	Header string `yaml:"header"`
	Regex  string `yaml:"regex"` // with one group
}

// Action names a providers.Outcome: accept, throttle, retry, delegate, reject or in_doubt.
type Action string

// Webhook describes the provider's calls to the gateway.
type Webhook struct {
	URL     string         `yaml:"url"` // the HTTP listener, as the provider reaches it
	Secret  string         `yaml:"secret"`
	Receipt *ReceiptFields `yaml:"receipt"`
	Inbound *InboundFields `yaml:"inbound"`

	Reply     string `yaml:"reply"` // the body that tells the provider all is well
	ReplyType string `yaml:"reply_type"`
}

// ReceiptFields name the fields of a receipt.
type ReceiptFields struct {
	Each   Path              `yaml:"each"` // where one JSON body holds several
	ID     Path              `yaml:"id"`
	State  Path              `yaml:"state"`
	Code   Path              `yaml:"code"`
	To     Path              `yaml:"to"`
	From   Path              `yaml:"from"`
	States map[string]string `yaml:"states"` // the provider's word, and ours
}

// InboundFields name the fields of a handset's message.
type InboundFields struct {
	Each  Path `yaml:"each"`
	From  Path `yaml:"from"`
	To    Path `yaml:"to"`
	Text  Path `yaml:"text"`
	Data  Path `yaml:"data"` // in hexadecimal, as is UDH
	UDH   Path `yaml:"udh"`
	Ref   Path `yaml:"ref"` // these three place one part of a long message
	Part  Path `yaml:"part"`
	Total Path `yaml:"total"`
}

// TakesReceipts reports whether the provider has a way to send them.
func (c *Config) TakesReceipts() bool { return c.Webhook != nil && c.Webhook.Receipt != nil }

// Problem is a fault in a Config. It quotes no value, since any may be a secret.
type Problem struct {
	Key    string // such as answer.id
	Detail string
}

func (p Problem) Error() string { return p.Key + ": " + p.Detail }

// Problems lists what New would refuse.
func (c *Config) Problems() []Problem {
	_, found := compile("", c)
	return found
}

type problems []Problem

func (p *problems) require(ok bool, key, detail string) {
	if !ok {
		*p = append(*p, Problem{key, detail})
	}
}
