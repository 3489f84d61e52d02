package config

import "testing"

func TestAnOriginIsSpeltAsABrowserSendsIt(t *testing.T) {
	for origin, want := range map[string]bool{
		"https://app.example": true, "http://127.0.0.1:3000": true, "http://[::1]:3000": true,
		"app.example": false, "https://app.example/": false, "https://*.example": false, "https://app.example:443": false,
		"https://me@app.example": false, "null": false,
	} {
		if isOrigin(origin) != want {
			t.Errorf("%s: want %v", origin, want)
		}
	}
}
