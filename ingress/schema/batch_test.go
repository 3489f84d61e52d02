package schema

import (
	"strings"
	"testing"

	"github.com/baton/baton/actors/accounts"
)

func BenchmarkParseBatch(b *testing.B) {
	const one = `{"from":"Baton","to":"+99912345678","text":"Your code is 123456. It is good for ten minutes.","callback_url":"https://app.example/receipts/1"}`
	body, account := []byte(`{"messages":[`+strings.Repeat(one+",", 99)+one+"]}"), &accounts.Account{Name: "app"}
	b.ReportAllocs()
	for b.Loop() {
		documents, refusal := SplitBatch(body)
		for i := 0; refusal == nil && i < len(documents); i++ {
			_, refusal = ParseSubmission(documents[i], account)
		}
		if refusal != nil {
			b.Fatal(refusal)
		}
	}
}
