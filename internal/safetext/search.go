package safetext

import (
	"slices"
	"strings"
)

// maxEscapeLayers is enough for a secret in a URL in JSON that a program has logged as JSON again.
const maxEscapeLayers = 3

// match is where a text holds a secret.
type match struct {
	start, end int
	form       *form
}

// formIndex finds any number of forms in one pass over a text.
type formIndex struct {
	all []*form
	// byStart groups the forms by the hash of their first bytes.
	byStart [][]*form
}

const hashBits = 14

func hashStart(text string) uint32 {
	const spread = 0x9E3779B1
	firstFour := uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24
	return firstFour * spread >> (32 - hashBits)
}

func (x *formIndex) add(f form) {
	if len(f.text) < shortestMasked {
		return
	}
	if x.byStart == nil {
		x.byStart = make([][]*form, 1<<hashBits)
	}
	group := &x.byStart[hashStart(f.text)]
	if !slices.ContainsFunc(*group, func(other *form) bool { return *other == f }) {
		*group, x.all = append(*group, &f), append(x.all, &f)
	}
}

// find searches a text as it is, and under each layer of escapes. The matches may overlap.
func (x *formIndex) find(text string) []match {
	if len(x.all) == 0 {
		return nil
	}
	return x.findUnder(text, maxEscapeLayers)
}

func (x *formIndex) findUnder(text string, layers int) []match {
	matches := x.scan(text)
	if joined := unwrapped(text); joined.differs() {
		wrapped := slices.DeleteFunc(x.scan(joined.text), func(m match) bool { return m.form.encoding == asText })
		matches = append(matches, joined.inOriginal(wrapped)...)
	}
	if layers == 0 {
		return matches
	}
	if plain := unescaped(text); plain.differs() {
		matches = append(matches, plain.inOriginal(x.findUnder(plain.text, layers-1))...)
	}
	return matches
}

func (x *formIndex) scan(text string) []match {
	var matches []match
	for i := 0; i+shortestMasked <= len(text); i++ {
		for _, f := range x.byStart[hashStart(text[i:])] {
			if !strings.HasPrefix(text[i:], f.text) {
				continue
			}
			m := match{i, i + len(f.text), f}
			for m.start > max(0, i-f.lead) && isBase64(text[m.start-1]) {
				m.start--
			}
			for limit := min(len(text), m.end+f.trail); m.end < limit && isBase64(text[m.end]); {
				m.end++
			}
			matches = append(matches, m)
		}
	}
	return matches
}

// isBase64 accepts the standard and the URL alphabet, and the padding.
func isBase64(c byte) bool {
	return isAlphanumeric(c) || c == '+' || c == '/' || c == '-' || c == '_' || c == '='
}

func isAlphanumeric(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
