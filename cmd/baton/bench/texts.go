package bench

import (
	"math/rand/v2"
)

// No text needs escaping in JSON.
const plainText = "Your code is 482913. It is valid for ten minutes."

const (
	mostTexts = 16_381 // they are used in turn
	longShare = 0.2    // of mixed texts, which have two to four parts
)

// script is what a text is written in.
type script struct {
	share   float64
	letters []rune
	// wide take two units each. They stand only in texts of one part, so that gateways cannot differ on where to cut.
	wide []rune
	room int // units in one part
}

const latin = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,:!?%&+/"

var scripts = []script{
	{0.60, []rune(latin), nil, 160},
	{0.15, []rune(latin + "@£èéùìòØøÅåÆæßÉÄÖÑÜäöñüà"), []rune("€[]{}~|"), 160},
	{0.05, between('α', 'ω'), nil, 70},
	{0.05, between('а', 'я'), nil, 70},
	{0.05, between('ا', 'غ'), nil, 70},
	{0.05, between('一', '龥'), nil, 70},
	{0.05, between('ぁ', 'ん'), between('😀', '🙏'), 70},
}

func between(first, last rune) (all []rune) {
	for r := first; r <= last; r++ {
		all = append(all, r)
	}
	return all
}

// mixedTexts are the same in every run, so that runs can be compared.
func mixedTexts(n int) []string {
	random, texts := rand.New(rand.NewPCG(1, 1)), make([]string, n)
	for i := range texts {
		texts[i] = drawScript(random.Float64()).write(random)
	}
	return texts
}

func drawScript(draw float64) *script {
	for i := range scripts {
		if draw -= scripts[i].share; draw < 0 {
			return &scripts[i]
		}
	}
	return &scripts[0]
}

func (s *script) write(random *rand.Rand) string {
	units, wide := 1+random.IntN(s.room), s.wide
	if random.Float64() < longShare {
		units, wide = s.room+1+random.IntN(s.room*5/2), nil
	}
	var text []rune
	for ; units > 0; units-- {
		switch draw := random.IntN(20); {
		case draw == 0 && wide != nil && units > 1:
			text, units = append(text, wide[random.IntN(len(wide))]), units-1
		case draw > 16 && len(text) > 0 && units > 1:
			text = append(text, ' ')
		default:
			text = append(text, s.letters[random.IntN(len(s.letters))])
		}
	}
	return string(text)
}
