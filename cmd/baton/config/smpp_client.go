package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/linxGnu/gosmpp/data"

	"github.com/baton/baton/messages/smpp"
	"github.com/baton/baton/messages/text"
	"github.com/baton/baton/providers"
	"github.com/baton/baton/providers/smppclient"
)

// Version33 is the version of a carrier that takes no transceivers and no TLVs.
const Version33 = "3.3"

// maxConstants leaves room for a provider's TLVs in a PDU that also has a full message_payload.
const maxConstants = 512

// SMPPClient describes the binds to a carrier.
type SMPPClient struct {
	Address        []string    `yaml:"address"`
	ReceiveAddress []string    `yaml:"receive_address"`
	Backup         []string    `yaml:"backup"`
	TLS            *CarrierTLS `yaml:"tls"`

	SystemID     string `yaml:"system_id"`
	Password     string `yaml:"password,zero"`
	SystemType   string `yaml:"system_type,zero"`
	AddressRange string `yaml:"address_range,zero"`
	Version      string `yaml:"version"`

	Window       int `yaml:"window" max:"10000"`
	Transceivers int `yaml:"transceivers" max:"100"`
	Transmitters int `yaml:"transmitters,zero" max:"100"`
	Receivers    int `yaml:"receivers,zero" max:"100"`
	MaxBinds     int `yaml:"max_binds,zero" max:"10000"` // over all nodes

	ResponseTimeout time.Duration `yaml:"response_timeout"`
	BindTimeout     time.Duration `yaml:"bind_timeout"`
	WriteTimeout    time.Duration `yaml:"write_timeout"`
	EnquireLink     time.Duration `yaml:"enquire_link"`
	Failback        time.Duration `yaml:"failback"`

	// For addresses that are digits with no plus.
	SourceTON uint8  `yaml:"source_ton,zero" max:"6"`
	SourceNPI *uint8 `yaml:"source_npi,zero" max:"18"`
	DestTON   uint8  `yaml:"dest_ton,zero" max:"6"`
	DestNPI   *uint8 `yaml:"dest_npi,zero" max:"18"`

	Charset     string              `yaml:"charset"`
	Concat      smpp.Concat         `yaml:"concat"`
	Validity    smppclient.Validity `yaml:"validity"`
	ServiceType string              `yaml:"service_type,zero"`
	TLVs        []ConstantTLV       `yaml:"tlvs"`

	OnStatus map[uint32]providers.Outcome `yaml:"on_status"`
}

const wantHost = `must be the carrier's host:port, such as "smsc.example:2775"`

func (k *checker) smppClient(key Key, c *SMPPClient) {
	k.require(len(c.Address) > 0, key.field("address"), wantHost)
	k.carrierHosts(key.field("address"), c.Address)
	k.carrierHosts(key.field("receive_address"), c.ReceiveAddress)
	k.carrierHosts(key.field("backup"), c.Backup)
	if _, err := c.TLS.Load(); err != nil {
		k.require(false, key.field("tls"), err.Error())
	}
	k.require(c.SystemID != "", key.field("system_id"), "is required")
	k.bindField(key.field("system_id"), c.SystemID, maxBindField)
	k.bindField(key.field("password"), c.Password, maxBindField)
	k.bindField(key.field("system_type"), c.SystemType, maxBindField)
	k.bindField(key.field("address_range"), c.AddressRange, maxBindField)
	oneOf(k, key.field("version"), c.Version, "3.4", Version33)
	k.carrierBinds(key, c)
	k.carrierText(key, c)
	k.constants(key.field("tlvs"), c.TLVs)
}

func (k *checker) carrierHosts(key Key, addresses []string) {
	for i, address := range addresses {
		at := key
		if len(addresses) > 1 {
			at = key.item(i)
		}
		host, port, ok := splitAddress(address)
		k.require(ok && host != "" && port != 0, at, wantHost, key.item(i))
	}
}

func (k *checker) carrierBinds(key Key, c *SMPPClient) {
	paired := c.Version == Version33 && (c.Transceivers > 0 || c.Transmitters+c.Receivers == 0)
	k.require(len(c.ReceiveAddress) == 0 || c.Receivers > 0 || paired, key.field("receive_address"), "needs receivers", key.field("receivers"))
	separate := paired || c.Transceivers == 0 && c.Transmitters > 0 && c.Receivers > 0
	k.require(!separate || c.MaxBinds != 1, key.field("max_binds"), "must be at least 2, for a transmitter and a receiver")
}

func (k *checker) carrierText(key Key, c *SMPPClient) {
	_, known := text.ParseCharset(c.Charset)
	k.require(known || c.Charset == "", key.field("charset"), "must be gsm, gsm_packed, latin1 or ascii")
	oneOf(k, key.field("concat"), c.Concat, smpp.ConcatUDH, smpp.ConcatUDH16, smpp.ConcatSAR, smpp.ConcatPayload)
	oneOf(k, key.field("validity"), c.Validity, smppclient.Relative, smppclient.Absolute, smppclient.Requested, smppclient.NoValidity)
	k.bindField(key.field("service_type"), c.ServiceType, data.SM_SRVTYPE_LEN-1)
	if c.Version == Version33 {
		k.require(c.Concat != smpp.ConcatSAR && c.Concat != smpp.ConcatPayload, key.field("concat"), "must be udh or udh16, since SMPP 3.3 has no TLVs")
		k.require(len(c.TLVs) == 0, key.field("tlvs"), "cannot be sent over SMPP 3.3")
	}
}

// ConstantTLV goes with every submit. It has one of Value, Text and Int.
type ConstantTLV struct {
	Tag        uint16  `yaml:"tag" max:"65535"`
	Value      *string `yaml:"value,zero"` // hexadecimal
	Text       *string `yaml:"text,zero"`
	Terminated bool    `yaml:"terminated"` // a NUL follows Text
	Int        *int64  `yaml:"int,zero" max:"4294967295"`
	Size       int     `yaml:"size" max:"4"` // of Int, in octets
}

// Octets gives the value as it goes on the wire.
func (t *ConstantTLV) Octets() ([]byte, error) {
	switch {
	case t.Value != nil && t.Text == nil && t.Int == nil && t.Size == 0 && !t.Terminated:
		octets, err := hex.DecodeString(strings.TrimPrefix(strings.ReplaceAll(*t.Value, " ", ""), "0x"))
		if err != nil {
			return nil, errors.New("value must be pairs of hexadecimal digits; for characters use text")
		}
		return octets, nil
	case t.Text != nil && t.Value == nil && t.Int == nil && t.Size == 0:
		if t.Terminated {
			return append([]byte(*t.Text), 0), nil
		}
		return []byte(*t.Text), nil
	case t.Int != nil && t.Value == nil && t.Text == nil && !t.Terminated:
		size := cmp.Or(t.Size, 1)
		if size < 1 || size > 4 || *t.Int>>(8*size) != 0 {
			return nil, errors.New("int does not fit its size, which is 1 octet unless set, and at most 4")
		}
		return binary.BigEndian.AppendUint32(nil, uint32(*t.Int))[4-size:], nil
	}
	return nil, errors.New("must have one of value, text (perhaps with terminated) and int (perhaps with size)")
}

func (k *checker) constants(key Key, constants []ConstantTLV) {
	framing := []uint16{data.OPT_PAR_MSG_PAYLOAD, data.OPT_PAR_SAR_MSG_REF_NUM, data.OPT_PAR_SAR_TOT_SEG, data.OPT_PAR_SAR_SEG_SNUM}
	var wire []byte
	for i, t := range constants {
		item := key.item(i)
		k.require(t.Tag != 0, item.field("tag"), "is required")
		k.require(!slices.Contains(framing, t.Tag), item.field("tag"), "is one that Baton writes itself; see concat")
		octets, err := t.Octets()
		if wire = smpp.AppendTLV(wire, smpp.Tag(t.Tag), octets); err != nil {
			k.require(false, item, err.Error(), item.field("value"), item.field("text"), item.field("int"), item.field("size"))
		}
	}
	k.require(len(wire) <= maxConstants, key, "must be at most 512 bytes in all")
}

// CarrierTLS secures the binds to a carrier, whose certificate is always verified.
type CarrierTLS struct {
	CAFile     string `yaml:"ca_file" path:""` // in place of the system's roots
	CertFile   string `yaml:"cert_file" path:""`
	KeyFile    string `yaml:"key_file" path:""`
	ServerName string `yaml:"server_name"` // in place of the host that is dialled
}

// Load reads the files. Without TLS it gives nil.
func (t *CarrierTLS) Load() (c *tls.Config, _ error) {
	if t == nil {
		return c, nil
	}
	c = &tls.Config{ServerName: t.ServerName}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, errors.New("ca_file: " + err.Error())
		}
		if c.RootCAs = x509.NewCertPool(); !c.RootCAs.AppendCertsFromPEM(pem) {
			return nil, errors.New("ca_file holds no certificate in PEM form")
		}
	}
	if (t.CertFile == "") != (t.KeyFile == "") {
		return nil, errors.New("cert_file and key_file must be set together")
	}
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, errors.New("cert_file and key_file: " + err.Error())
		}
		c.Certificates = []tls.Certificate{pair}
	}
	return c, nil
}
