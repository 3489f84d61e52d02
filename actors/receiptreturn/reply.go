package receiptreturn

import (
	"bytes"
	"context"
	"errors"
	"io"
	"mime"
	"strings"
	"unicode/utf8"

	"github.com/linxGnu/gosmpp/data"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/baton/baton/messages"
)

// Submit admits one request under an idempotency key. Its error is a *messages.Refusal.
type Submit func(ctx context.Context, r *messages.Request, key string) error

// replyText reads a service's answer as the words for a handset.
func replyText(contentType string, body []byte) (string, error) {
	kind, parameters, _ := mime.ParseMediaType(contentType)
	if kind != "text/plain" && kind != "text/html" {
		return "", errors.New("the answer is neither text/plain nor text/html")
	}
	if label := parameters["charset"]; label != "" {
		decoded, err := charset.NewReaderLabel(label, bytes.NewReader(body))
		if err != nil {
			return "", errors.New("the answer's charset is not known")
		}
		body, _ = io.ReadAll(decoded) // from memory, and what cannot be decoded is replaced
	}
	if !utf8.Valid(body) {
		return "", errors.New("the answer is not UTF-8, and names no charset")
	}
	if kind == "text/html" {
		return withoutMarkup(body), nil
	}
	return strings.TrimSpace(string(body)), nil
}

func withoutMarkup(page []byte) string {
	var words strings.Builder
	hidden := false
	for z := html.NewTokenizer(bytes.NewReader(page)); ; {
		switch token := z.Next(); token {
		case html.ErrorToken:
			return strings.Join(strings.Fields(words.String()), " ")
		case html.TextToken:
			if !hidden {
				words.Write(z.Text())
			}
		default:
			name, _ := z.TagName()
			switch hidden = false; string(name) {
			case "script", "style", "title":
				hidden = token == html.StartTagToken
			case "br", "p", "div", "li", "tr", "td", "h1", "h2", "h3":
				words.WriteByte(' ')
			}
		}
	}
}

// reply sends a service's answer back to the handset. It fails only if trying again can help;
// the key makes the reply go once however often the service is called.
func (h *host) reply(n *messages.Notice, contentType string, body []byte) error {
	if len(body) == 0 {
		return nil
	}
	words, err := replyText(contentType, body)
	if words != "" {
		e := &n.Event
		// The label lets a route send it back by the provider that it came from, as Kannel does.
		r := &messages.Request{Account: e.Account, From: e.To, To: e.From, Label: string(n.Receipt.Provider), Content: messages.TextContent(words)}
		r.Content.ESMClass = data.SM_STORE_FORWARD_MODE
		err = h.submit(h.ctx, r, "reply/"+e.ID.String())
	}
	if refusal, ok := errors.AsType[*messages.Refusal](err); ok && (refusal.Code == messages.QueueFull || refusal.Code == messages.Unavailable) {
		return err
	}
	if err != nil {
		h.log.Warn().Err(err).Stringer("id", n.Event.ID).Msg("no reply was sent to an inbound message")
	}
	return nil
}
