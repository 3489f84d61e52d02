package listener

import (
	"net/http"

	"github.com/baton/baton/ingress/schema"
)

const keyHeader = "Idempotency-Key"

// IdempotencyKey refuses an empty key, since the client that sends one believes that it can safely try again.
func IdempotencyKey(h http.Header) (string, error) {
	switch keys := h[keyHeader]; {
	case len(keys) == 0:
		return "", nil
	case len(keys) > 1:
		return "", schema.Invalid(keyHeader, "must be given once")
	default:
		if refusal := schema.CheckKey(keyHeader, keys[0]); refusal != nil {
			return "", refusal
		}
		return keys[0], nil
	}
}
