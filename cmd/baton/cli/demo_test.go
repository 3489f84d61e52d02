package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"testing"

	"github.com/baton/baton/test/stage"
)

func TestDemoLinksToAConsoleWithTrafficAndFaults(t *testing.T) {
	demo := start(t, "demo", "--http", anyPort, "--smpp", anyPort, "--admin", anyPort)
	demo.stdout.await(t, "Ctrl-C")
	link := regexp.MustCompile(`(http://\S+)/#token=(\w+)`).FindStringSubmatch(demo.stdout.String())
	if link == nil {
		t.Fatalf("no link in %s", demo.stdout.String())
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for path, want := range map[string]string{
		"/":                         `<title>Baton`,
		"/admin/providers":          `("delivered":[1-9].*){3}`,
		"/admin/accounts":           `"prepaid":true,"balance":"2\d{3}\.`,
		"/admin/callbacks":          `"account":"clinic".*503`,
		"/admin/receipts/unmatched": `"provider":"island"`,
		"/admin/inbound/unclaimed":  `"to":"55599"`,
	} {
		stage.Eventually(t, func() error {
			request := must(http.NewRequest(http.MethodGet, link[1]+path, nil))
			request.Header.Set("Authorization", "Bearer "+link[2])
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if answer := must(io.ReadAll(response.Body)); !regexp.MustCompile(want).Match(answer) {
				return fmt.Errorf("%s has no %s: %s", path, want, answer)
			}
			return nil
		})
	}
	demo.stop()
}
