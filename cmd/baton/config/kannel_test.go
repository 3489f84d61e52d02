package config_test

import "testing"

func TestKannelTLVsAreChecked(t *testing.T) {
	equal(t, report(t, `kannel:
  status_password: look
  tlvs:
    - {name: good, tag: 0x1400, type: integer, length: 4}
    - {name: good, tag: 0x0424, type: octetstring}
    - {name: a, tag: 5121, type: integer, length: 3}
    - {name: b, type: text}
`+minimal), []string{
		`5: kannel.tlvs[1].name: "good" is already the name of kannel.tlvs[0]`,
		`5: kannel.tlvs[1].tag: must not be message_payload, since that is the text`,
		`6: kannel.tlvs[2].length: must be 1, 2 or 4 for an integer`,
		`7: kannel.tlvs[3].tag: is required, such as 0x1400`,
		`7: kannel.tlvs[3].type: must be integer or nulterminated or octetstring`,
	})
}
