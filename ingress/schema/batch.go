package schema

import (
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/messages"
)

// MaxBatch is the most submissions in a batch.
const MaxBatch = 1000

const fieldMessages messages.Field = "messages"

var errBatchSize = Invalid(fieldMessages, fmt.Sprintf("must be an array of 1 to %d messages", MaxBatch))

// SplitBatch returns a batch's submissions. It judges only their syntax, so that any other fault fails one alone.
func SplitBatch(document []byte) ([]jsontext.Value, *messages.Refusal) {
	var batch struct {
		Messages items `json:"messages"`
	}
	if refusal := Decode(document, &batch, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); refusal != nil {
		return nil, refusal
	}
	if len(batch.Messages) == 0 {
		return nil, errBatchSize
	}
	return batch.Messages, nil
}

// items stops reading at the limit, where a plain slice would first grow as long as the body lets it.
type items []jsontext.Value

func (list *items) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if *list != nil {
		return Invalid(fieldMessages, Repeated)
	}
	*list = items{}
	if start, err := d.ReadToken(); err != nil {
		return err
	} else if start.Kind() != '[' {
		return errBatchSize
	}
	for d.PeekKind() != ']' {
		item, err := d.ReadValue()
		if err != nil {
			return err
		}
		if *list = append(*list, item.Clone()); len(*list) > MaxBatch {
			return errBatchSize
		}
	}
	_, err := d.ReadToken()
	return err
}
