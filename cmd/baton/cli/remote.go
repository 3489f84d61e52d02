package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/ingress/listener"
)

// remote is one listener of a running gateway, and the credentials for it.
type remote struct {
	base          string
	authorization string
	account       string // on the HTTP listener
	key           string // the Idempotency-Key
	transport     *http.Transport
}

func (r *remote) withKey(key string) *remote {
	keyed := *r
	keyed.key = key
	return &keyed
}

// newRemote goes straight to the gateway, whatever proxy the environment names.
func newRemote(base string) *remote {
	if base != "" && !strings.Contains(base, "://") {
		base = "http://" + base
	}
	return &remote{base: strings.TrimRight(base, "/"), transport: &http.Transport{DisableKeepAlives: true}}
}

func (r *remote) client() *http.Client { return &http.Client{Transport: r.transport} }

// open returns the body of a successful answer, for the caller to close. A refusal is a *listener.Problem.
func (r *remote) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", r.authorization)
	request.Header.Set("Content-Type", "application/json")
	if r.key != "" {
		request.Header.Set("Idempotency-Key", r.key)
	}
	response, err := r.client().Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer; is the gateway running? (%w)", err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	problem := new(listener.Problem)
	if json.UnmarshalRead(io.LimitReader(response.Body, maxAnswer), problem) != nil || problem.Detail == "" {
		return nil, fmt.Errorf("the answer (HTTP %d) is not a gateway's; check the address", response.StatusCode)
	}
	return nil, r.advise(problem)
}

// advise adds what to do about a problem whose wording is for the API's clients.
func (r *remote) advise(p *listener.Problem) error {
	switch {
	case p.Code == listener.Unauthorized && r.account != "":
		return fmt.Errorf("the gateway refuses the account %q with this password; check --account and $BATON_PASSWORD, and that --url is the HTTP listener (%w)", r.account, p)
	case p.Code == listener.Unauthorized:
		return fmt.Errorf("the gateway refuses the token; check $BATON_ADMIN_TOKEN (%w)", p)
	case p.Field == "from" && p.Detail == "from: is required":
		return fmt.Errorf("%w; name the sender with --from", p)
	case p.Step != "":
		return fmt.Errorf("%w (%s); baton route explains the decision", p, p.Code)
	}
	return p
}

func ifNotFound(err error, advice string) error {
	if p, ok := errors.AsType[*listener.Problem](err); ok && p.Code == listener.NotFound {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}

// ask makes one request, and decodes the answer.
func ask[T any](ctx context.Context, r *remote, method, path string, body []byte) (answer T, _ error) {
	stream, err := r.open(ctx, method, path, body)
	if err != nil {
		return answer, err
	}
	defer stream.Close()
	err = json.UnmarshalRead(stream, &answer)
	return answer, err
}

const maxAnswer = 1 << 20

// call makes one request, straight to the gateway whatever proxy the environment names.
func call(ctx context.Context, method, url, body string) (status int, answer []byte, _ error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := newRemote("").client().Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	return response.StatusCode, answer, err
}

// look also returns the answer as it came, so that --json loses no field.
func look[T any](ctx context.Context, r *remote, path string) (answer T, document jsontext.Value, err error) {
	if document, err = ask[jsontext.Value](ctx, r, http.MethodGet, path, nil); err == nil {
		err = json.Unmarshal(document, &answer)
	}
	return answer, document, err
}

// post is ask with a document for its body.
func post[T, Document any](ctx context.Context, r *remote, path string, document Document) (answer T, _ error) {
	body, err := json.Marshal(document)
	if err != nil {
		return answer, err
	}
	return ask[T](ctx, r, http.MethodPost, path, body)
}
