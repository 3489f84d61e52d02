package listener_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/ingress/listener"
)

func TestGuessesAtTheTokenAreSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tokens listener.Tokens
		tokens.Set([]listener.Token{{Name: "admin", Secret: "right", Scope: listener.FullScope}, {Name: "second", Secret: "also", Scope: listener.ReadScope}})
		handler := listener.Bearer(&tokens, func(echo.Context) listener.Scope { return listener.ReadScope })(func(echo.Context) error { return nil })
		try := func(from, authorization string) int {
			r := httptest.NewRequest(http.MethodGet, "/", nil)
			r.RemoteAddr, r.Header["Authorization"] = from+":4000", []string{authorization}
			if err := handler(echo.New().NewContext(r, httptest.NewRecorder())); err != nil {
				return listener.ProblemOf(err).Status
			}
			return http.StatusOK
		}
		want := func(status int, from, authorization string) {
			t.Helper()
			if got := try(from, authorization); got != status {
				t.Errorf("%q from %s: %d, want %d", authorization, from, got, status)
			}
		}
		want(http.StatusUnauthorized, "192.0.2.1", "Bearer wrong")
		want(http.StatusUnauthorized, "192.0.2.1", "Basic right")
		var guesses sync.WaitGroup
		defer guesses.Wait()
		for i := range 30 {
			guesses.Go(func() { try("198.51.100.1", "Bearer "+strconv.Itoa(i)) })
		}
		synctest.Wait()
		want(http.StatusTooManyRequests, "198.51.100.1", "Bearer right")
		want(http.StatusTooManyRequests, "198.51.100.1", "Bearer also")
		want(http.StatusOK, "192.0.2.1", "bearer right")
	})
}
