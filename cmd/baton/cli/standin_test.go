package cli_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf16"
)

// The stand-ins follow the providers' published API references. They are no evidence of what the services do.

const (
	login, password = "AC0123456789abcdef0123456789abcdef", "p&ss \"word"
	barredNumber    = "99900000007"
)

// taken is a request that a stand-in accepted.
type taken struct {
	form url.Values
	ids  []string
}

type object = map[string]any

func answerJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func within(s string, least, most int) bool {
	n, err := strconv.Atoi(s)
	return err == nil && n >= least && n <= most
}

// twilio is the Messages resource. It throttles its first request.
func twilio(took chan<- taken) http.Handler {
	var requests atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("POST /2010-04-01/Accounts/"+login+"/Messages.json", func(w http.ResponseWriter, r *http.Request) {
		refuse := func(status, code int) {
			answerJSON(w, status, object{"code": code, "status": status, "message": "refused"})
		}
		user, pass, _ := r.BasicAuth()
		switch n, to := requests.Add(1), r.PostFormValue("To"); {
		case user != login || pass != password:
			refuse(http.StatusUnauthorized, 20003)
		case n == 1:
			refuse(http.StatusTooManyRequests, 20429)
		case !strings.HasPrefix(to, "+"):
			refuse(http.StatusBadRequest, 21211)
		case to == "+"+barredNumber:
			refuse(http.StatusBadRequest, 21610)
		case r.PostFormValue("From") == "" || r.PostFormValue("Body") == "" || !within(r.PostFormValue("ValidityPeriod"), 1, 36000):
			refuse(http.StatusBadRequest, 20001)
		default:
			sid := fmt.Sprintf("SM%032x", n)
			answerJSON(w, http.StatusCreated, object{"sid": sid, "status": "queued", "error_code": nil, "body": r.PostFormValue("Body")})
			took <- taken{r.PostForm, []string{sid}}
		}
	})
	return mux
}

// vonage is the SMS API, which answers 200 whatever happens. It throttles its first request.
func vonage(took chan<- taken) http.Handler {
	var requests atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("POST /sms/json", func(w http.ResponseWriter, r *http.Request) {
		n, field := requests.Add(1), r.PostFormValue
		refuse := func(status string) {
			answerJSON(w, http.StatusOK, object{"message-count": "1", "messages": []object{{"status": status, "error-text": "refused"}}})
		}
		switch parts := vonageParts(field("type"), field("text")); {
		case field("api_key") != login || field("api_secret") != password:
			refuse("4")
		case n == 1:
			refuse("1")
		case field("to") == barredNumber:
			refuse("7")
		case parts == 0 || field("from") == "" || strings.HasPrefix(field("to"), "+") || !within(field("ttl"), 20_000, 604_800_000):
			refuse("3")
		default:
			ids, items := make([]string, parts), make([]object, parts)
			for i := range parts {
				ids[i] = fmt.Sprintf("0A%012X%02X", n, i)
				items[i] = object{"to": field("to"), "message-id": ids[i], "status": "0"}
			}
			answerJSON(w, http.StatusOK, object{"message-count": strconv.Itoa(parts), "messages": items})
			took <- taken{r.PostForm, ids}
		}
	})
	return mux
}

// vonageParts is 0 for a text that does not suit its type.
func vonageParts(kind, text string) int {
	length, alone, each := len(utf16.Encode([]rune(text))), 70, 67
	if kind == "text" && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		alone, each = 160, 153
	} else if kind != "unicode" {
		return 0
	}
	if length <= alone {
		return min(length, 1)
	}
	return (length + each - 1) / each
}
