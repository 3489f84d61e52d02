package httpclient

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"

	"github.com/baton/baton/providers"
)

var outcomes = map[Action]providers.Outcome{
	"accept": providers.Accepted, "throttle": providers.Throttled, "retry": providers.Retry,
	"delegate": providers.Delegate, "reject": providers.Reject, "in_doubt": providers.InDoubt,
}

// response is what a provider answered.
type response struct {
	status int
	header http.Header
	body   []byte
}

// verdict is what became of one request.
type verdict struct {
	outcome providers.Outcome
	ids     []string // when accepted; one for each part, if the provider gives them
	code    string
	unsent  error // why it never left
}

// reader finds the verdict in a response.
type reader struct {
	Answer
	ids, codes func(*response) []string
	idPerPart  bool
	needsCode  bool // some code means accepted, so an answer with none does not
}

func newReader(a Answer, found *problems) *reader {
	r := &reader{Answer: a, ids: a.ID.compile("answer.id", found), codes: a.Code.compile("answer.code", found), idPerPart: a.ID.JSON.many()}
	for code, action := range a.OnCode {
		action.check("answer.on_code."+code, found)
		r.needsCode = r.needsCode || outcomes[action] == providers.Accepted
	}
	for status, action := range a.OnStatus {
		key := "answer.on_status." + strconv.Itoa(status)
		action.check(key, found)
		found.require(status >= 200 && status <= 599, key, "the key must be an HTTP status, from 200 to 599")
	}
	found.require(len(a.OnCode) == 0 || a.Code != Source{}, "answer.on_code", "needs answer.code, which says where to read the code")
	return r
}

func (a Action) check(key string, found *problems) {
	_, known := outcomes[a]
	found.require(known, key, "must be accept, throttle, retry, delegate, reject or in_doubt")
}

func (s Source) compile(key string, found *problems) func(*response) []string {
	switch s {
	case Source{}:
	case Source{JSON: s.JSON}:
		return func(r *response) []string { return s.JSON.texts(r.body) }
	case Source{Header: s.Header}:
		return func(r *response) []string { return r.header.Values(s.Header) }
	case Source{Regex: s.Regex}:
		pattern, err := regexp.Compile(s.Regex)
		found.require(err == nil && pattern.NumSubexp() == 1, key+".regex", "must be a regular expression with one group in parentheses")
		return func(r *response) []string {
			if match := pattern.FindSubmatch(r.body); match != nil {
				return []string{string(match[1])}
			}
			return nil
		}
	default:
		found.require(false, key, "takes only one of json, header and regex")
	}
	return func(*response) []string { return nil }
}

// judge goes by the provider's codes, and without any by the status. One refused part refuses the whole text;
// if others were taken and the text is to go again, that is a repeat, and must be counted as one.
func (r *reader) judge(answer *response) verdict {
	byStatus, codes := r.outcomeOfStatus(answer.status), words(r.codes(answer), maxCode)
	for _, code := range codes {
		if outcome := r.outcomeOfCode(code, byStatus); outcome != providers.Accepted {
			taken := func(other string) bool { return r.outcomeOfCode(other, byStatus) == providers.Accepted }
			if outcome != providers.Reject && slices.ContainsFunc(codes, taken) {
				outcome = providers.InDoubt
			}
			return verdict{outcome: outcome, code: code}
		}
	}
	switch {
	case len(codes) > 0:
	case byStatus != providers.Accepted:
		return verdict{outcome: byStatus, code: "http_" + strconv.Itoa(answer.status)}
	case r.needsCode:
		return verdict{outcome: providers.InDoubt, code: "unreadable_answer"}
	}
	return verdict{outcome: providers.Accepted, ids: words(r.ids(answer), maxID)}
}

// outcomeOfCode takes a code that is not listed for an error, even under a status that tells of success.
func (r *reader) outcomeOfCode(code string, byStatus providers.Outcome) providers.Outcome {
	if action, listed := r.OnCode[code]; listed {
		return outcomes[action]
	}
	if byStatus == providers.Accepted {
		return providers.Delegate
	}
	return byStatus
}

func (r *reader) outcomeOfStatus(status int) providers.Outcome {
	switch action, listed := r.OnStatus[status]; {
	case listed:
		return outcomes[action]
	case status/100 == 2:
		return providers.Accepted
	case status == http.StatusTooManyRequests:
		return providers.Throttled
	case status == http.StatusBadGateway || status == http.StatusGatewayTimeout: // a proxy may have passed it on
		return providers.InDoubt
	case status/100 == 5 || status == http.StatusRequestTimeout:
		return providers.Retry
	}
	return providers.Delegate
}

func words(texts []string, limit int) (kept []string) {
	for _, s := range texts {
		if s = word(s, limit); s != "" {
			kept = append(kept, s)
		}
	}
	return kept
}
