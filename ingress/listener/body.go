package listener

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/baton/baton/messages"
)

// ReadJSON returns a request's body, unparsed, if it may be JSON and is of at most limit bytes.
func ReadJSON(c echo.Context, limit int64) ([]byte, error) {
	r := c.Request()
	if !mayBeJSON(r.Header) {
		return nil, NewProblem(UnsupportedMedia, "the body must be application/json, with no Content-Encoding")
	}
	if r.ContentLength > limit {
		return nil, tooLarge(limit)
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.Response().Writer, r.Body, limit))
	switch _, over := errors.AsType[*http.MaxBytesError](err); {
	case over:
		return nil, tooLarge(limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, NewProblem(RequestTimeout, "the body did not arrive in time")
	case err != nil:
		return nil, NewProblem(Code(messages.Invalid), "the body is cut short, or its chunks are malformed")
	}
	return body, nil
}

func tooLarge(limit int64) error {
	return NewProblem(TooLarge, fmt.Sprintf("the body must be at most %d bytes", limit))
}

// mayBeJSON lets pass what curl -d calls a form. From a browser it does not: any page can post one,
// and the browser would add the password that it remembers.
func mayBeJSON(h http.Header) bool {
	if coding := h.Get(echo.HeaderContentEncoding); coding != "" && coding != "identity" {
		return false
	}
	mediaType, _, _ := strings.Cut(h.Get(echo.HeaderContentType), ";")
	switch strings.ToLower(strings.TrimSpace(mediaType)) {
	case echo.MIMEApplicationJSON:
		return true
	case "", echo.MIMEApplicationForm:
		return h.Get(echo.HeaderOrigin) == ""
	}
	return false
}

// WriteJSON answers with a document.
func WriteJSON[T any](c echo.Context, status int, document *T) error {
	return write(c, status, echo.MIMEApplicationJSON, document)
}

func write[T any](c echo.Context, status int, mediaType string, document *T) error {
	// An SMPP client's address may be in any character set. What is not UTF-8 comes out as U+FFFD.
	body, err := json.Marshal(document, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderXContentTypeOptions, "nosniff")
	return c.Blob(status, mediaType, append(body, '\n'))
}
