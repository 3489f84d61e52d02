package httpclient

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/baton/baton/messages"
	"github.com/baton/baton/providers"
)

// Prefix starts the paths of every provider's calls: Prefix, its name, and /receipt or /inbound.
const Prefix = "/providers/"

const (
	leastSecret  = 16
	maxCall      = 256 << 10
	storeTimeout = 10 * time.Second // providers commonly wait 15 s for an answer
)

// webhook takes the provider's calls. It keeps nothing of what was sent, so any node can take any call.
type webhook struct {
	secret           [sha256.Size]byte
	kinds            map[string]callKind
	reply, replyType string
	inbox            atomic.Pointer[inbox]
	log              zerolog.Logger
}

// callKind reads receipts, or inbound messages.
type callKind struct {
	each Path
	read func(record, *providers.Report) error
}

func (w *webhook) configureWebhook(c *Webhook, found *problems) {
	w.secret, w.kinds = sha256.Sum256([]byte(c.Secret)), map[string]callKind{}
	w.reply, w.replyType = c.Reply, cmp.Or(c.ReplyType, "text/plain")
	if c.Receipt != nil {
		w.kinds["receipt"] = callKind{c.Receipt.Each, c.Receipt.compile(found)}
	}
	if c.Inbound != nil {
		w.kinds["inbound"] = callKind{c.Inbound.Each, c.Inbound.compile(found)}
	}
	found.require(len(w.kinds) > 0, "webhook", "needs receipt, inbound or both")
	found.require(len(c.Secret) >= leastSecret, "webhook.secret", "is required, with at least 16 characters; make one with: openssl rand -hex 16")
	u, err := url.Parse(c.URL)
	found.require(c.URL == "" || err == nil && originOfURL.MatchString(c.URL) && u.Hostname() != "" && !strings.ContainsAny(c.URL, "?# "),
		"webhook.url", "must be where the provider reaches the HTTP listener, such as https://sms.example.com, with no query")
}

func (c *Webhook) receiptURL(name messages.ProviderName) string {
	return strings.TrimRight(c.URL, "/") + Prefix + escapeURL(string(name)) + "/receipt?token=" + escapeURL(c.Secret)
}

// ServeHTTP answers 200 only once what the call brought is on disk.
func (w *webhook) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	kind, known := w.kinds[path.Base(r.URL.Path)]
	switch {
	case !known:
		http.NotFound(out, r)
	case !w.authentic(r):
		out.Header().Set("WWW-Authenticate", `Basic realm="baton"`) // some providers send a login only when asked
		http.Error(out, "the webhook's secret is missing or wrong", http.StatusUnauthorized)
	case r.Method != http.MethodGet && r.Method != http.MethodPost:
		out.Header().Set("Allow", "GET, POST")
		http.Error(out, "use GET or POST", http.StatusMethodNotAllowed)
	default:
		w.take(out, r, kind)
	}
}

// authentic compares digests, so that not even the secret's length shows in the time that it takes.
func (w *webhook) authentic(r *http.Request) bool {
	offered := []string{r.URL.Query().Get("token")}
	if _, password, ok := r.BasicAuth(); ok {
		offered = append(offered, password)
	} else if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		offered = append(offered, token)
	}
	return slices.ContainsFunc(offered, func(secret string) bool {
		digest := sha256.Sum256([]byte(secret))
		return subtle.ConstantTimeCompare(digest[:], w.secret[:]) == 1
	})
}

func (w *webhook) take(out http.ResponseWriter, r *http.Request, kind callKind) {
	body, err := io.ReadAll(http.MaxBytesReader(out, r.Body, maxCall))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		w.refuse(out, http.StatusRequestEntityTooLarge, "the body is larger than 256 KiB")
	} else if err != nil {
		w.refuse(out, http.StatusRequestTimeout, "the body did not arrive")
	} else if report, err := kind.readAll(r.URL.RawQuery, body); err != nil {
		w.refuse(out, http.StatusBadRequest, err.Error())
	} else if !w.store(r.Context(), report) {
		out.Header().Set("Retry-After", "1")
		w.refuse(out, http.StatusServiceUnavailable, "it could not be stored just now; send it again")
	} else {
		out.Header().Set("Content-Type", w.replyType)
		_, _ = io.WriteString(out, w.reply) // fails only when the provider has gone
	}
}

func (w *webhook) refuse(out http.ResponseWriter, status int, why string) {
	w.log.Warn().Int("status", status).Str("why", why).Msg("refused a call from the provider")
	http.Error(out, why, status)
}

func (w *webhook) store(ctx context.Context, r providers.Report) bool {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	in := w.inbox.Load()
	return in != nil && in.store(ctx, r)
}
