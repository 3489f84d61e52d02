package config

import (
	"time"

	"github.com/baton/baton/providers"
)

// SMPPClient describes the binds to a carrier.
type SMPPClient struct {
	Address         string        `yaml:"address"`
	SystemID        string        `yaml:"system_id"`
	Password        string        `yaml:"password,zero"`
	SystemType      string        `yaml:"system_type,zero"`
	Window          int           `yaml:"window" max:"10000"`
	Transceivers    int           `yaml:"transceivers" max:"100"`
	MaxBinds        int           `yaml:"max_binds,zero" max:"10000"` // over all nodes
	ResponseTimeout time.Duration `yaml:"response_timeout"`
	EnquireLink     time.Duration `yaml:"enquire_link"`

	// For addresses that are digits with no plus.
	SourceTON uint8  `yaml:"source_ton,zero" max:"6"`
	SourceNPI *uint8 `yaml:"source_npi,zero" max:"18"`
	DestTON   uint8  `yaml:"dest_ton,zero" max:"6"`
	DestNPI   *uint8 `yaml:"dest_npi,zero" max:"18"`

	OnStatus map[uint32]providers.Outcome `yaml:"on_status"`
}

func (k *checker) smppClient(key Key, c *SMPPClient) {
	host, port, ok := splitAddress(c.Address)
	k.require(ok && host != "" && port != 0, key.field("address"), `must be the carrier's host:port, such as "smsc.example:2775"`)
	k.require(c.SystemID != "", key.field("system_id"), "is required")
	k.bindField(key.field("system_id"), c.SystemID, maxBindField)
	k.bindField(key.field("password"), c.Password, maxBindField)
	k.bindField(key.field("system_type"), c.SystemType, maxBindField)
}
