package openapi_test

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/baton/baton/test/stage"
)

// contract holds one listener to the document that it serves.
// kin-openapi checks the document. Bodies go to a JSON Schema 2020-12 validator directly,
// since kin-openapi falls back on its 3.0 rules for a schema with references.
type contract struct {
	t         *testing.T
	base      string
	header    http.Header
	document  *openapi3.T
	schemas   *jsonschema.Compiler
	exercised map[*openapi3.Operation]bool
	sockets   []io.Closer
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newContract(t *testing.T, address, authorization string) *contract {
	c := &contract{t: t, base: "http://" + address, header: http.Header{}, exercised: map[*openapi3.Operation]bool{}}
	_, _, text := c.request(http.MethodGet, "/openapi.json", "")
	c.header.Set("Authorization", authorization)
	c.document = must(openapi3.NewLoader().LoadFromData(text))
	stage.Check(t, c.document.Validate(t.Context()))

	strict := must(jsonschema.UnmarshalJSON(bytes.NewReader(text))).(map[string]any)
	for _, schema := range strict["components"].(map[string]any)["schemas"].(map[string]any) {
		schema.(map[string]any)["additionalProperties"] = false
	}
	c.schemas = jsonschema.NewCompiler()
	c.schemas.DefaultDraft(jsonschema.Draft2020)
	c.schemas.AssertFormat()
	stage.Check(t, c.schemas.AddResource("urn:api", strict))
	return c
}

func (c *contract) request(method, target, body string) (status int, mediaType string, answer []byte) {
	request := must(http.NewRequestWithContext(stage.Patient(c.t), method, c.base+target, strings.NewReader(body)))
	request.Header = c.header.Clone()
	response, err := (&http.Transport{DisableKeepAlives: request.Header.Get("Upgrade") == ""}).RoundTrip(request)
	stage.Check(c.t, err)
	if response.StatusCode == http.StatusSwitchingProtocols {
		c.sockets = append(c.sockets, response.Body)
		return response.StatusCode, "", nil
	}
	defer response.Body.Close()
	answer = must(io.ReadAll(response.Body))
	mediaType, _, _ = mime.ParseMediaType(response.Header.Get("Content-Type"))
	return response.StatusCode, mediaType, answer
}

// conforms validates a body against the schema at a place in the document.
func (c *contract) conforms(body []byte, place ...string) error {
	pointer := ""
	for _, name := range place {
		pointer += "/" + url.PathEscape(strings.ReplaceAll(name, "/", "~1"))
	}
	return must(c.schemas.Compile("urn:api#" + pointer)).Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(body))))
}

// call takes a route with its values in place, as in "GET /v1/messages/{id=17}?x=1".
// A GET is repeated until its answer holds want, so that no list passes by being empty.
func (c *contract) call(route, body, want string) (answer []byte) {
	c.t.Helper()
	method, target, _ := strings.Cut(route, " ")
	path, query, _ := strings.Cut(filled.ReplaceAllString(target, "{$1}"), "?")
	op := c.document.Paths.Value(path).GetOperation(method)
	for name := range must(url.ParseQuery(query)) {
		if op.Parameters.GetByInAndName("query", name) == nil {
			c.t.Errorf("%s: the parameter %s is not described", route, name)
		}
	}
	place := []string{"paths", path, strings.ToLower(method)}
	if body != "" {
		stage.Check(c.t, c.conforms([]byte(body), append(place, "requestBody", "content", "application/json", "schema")...))
	}
	var status int
	var mediaType string
	try := func() error {
		if status, mediaType, answer = c.request(method, filled.ReplaceAllString(target, "$2"), body); !bytes.Contains(answer, []byte(want)) {
			return fmt.Errorf("%s: no %s in %d %s", route, want, status, answer)
		}
		return nil
	}
	if method == http.MethodGet {
		stage.Eventually(c.t, try)
	} else {
		stage.Check(c.t, try())
	}
	if err := c.checkAnswer(op, place, status, mediaType, answer); err != nil {
		c.t.Errorf("%s: %v\n%s", route, err, answer)
	}
	return answer
}

func (c *contract) checkAnswer(op *openapi3.Operation, place []string, status int, mediaType string, answer []byte) error {
	key := "default"
	if op.Responses.Status(status) != nil {
		key, c.exercised[op] = strconv.Itoa(status), true
	}
	switch content := op.Responses.Value(key).Value.Content; {
	case len(content) == 0 && len(answer) == 0:
		return nil
	case content[mediaType] == nil:
		return fmt.Errorf("%d with %s is not described", status, mediaType)
	case !strings.HasSuffix(mediaType, "json"):
		return nil
	}
	return c.conforms(answer, append(place, "responses", key, "content", mediaType, "schema")...)
}

// finish fails for an operation that never succeeded, and for a route that is neither described nor foreign to the API.
func (c *contract) finish() {
	for _, socket := range c.sockets {
		socket.Close()
	}
	for path, item := range c.document.Paths.Map() {
		for method, op := range item.Operations() {
			if !c.exercised[op] {
				c.t.Errorf("%s %s is described, but was not seen to succeed", method, path)
			}
		}
	}
	for _, path := range c.document.Extensions["x-other-routes"].([]any) {
		if !foreign.MatchString(path.(string)) {
			c.t.Errorf("%s is served, but not described", path)
		}
	}
}
