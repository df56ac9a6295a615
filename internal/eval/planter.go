package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"adoagent/internal/config"
	"adoagent/internal/safetext"
)

// claim is a finding as a reviewing model writes it.
type claim struct {
	File     string          `json:"file"`
	Line     int             `json:"line"`
	EndLine  int             `json:"endLine"`
	Snippet  string          `json:"snippet"`
	Severity config.Severity `json:"severity"`
	Title    string          `json:"title"`
	Body     string          `json:"body"`
}

// plantedFinding is a claim whose truth is known. Only the claim reaches the binary.
type plantedFinding struct {
	Case string `json:"case"`
	True *bool  `json:"true"`
	claim
}

// readPlanted returns a file's findings by case.
func readPlanted(path string) (map[string][]plantedFinding, error) {
	all, err := readJSON[[]plantedFinding](path)
	byCase := map[string][]plantedFinding{}
	for i, f := range all {
		// The title is how a finding is known again, so it is made a short line here, which the binary leaves alone.
		f.Title = safetext.Line(f.Title, 150)
		hasTitle := func(other plantedFinding) bool { return other.Title == f.Title }
		switch {
		case f.True == nil || f.File == "" || f.Title == "" || f.Severity.Rank() < 0:
			return nil, fmt.Errorf(`%s: finding %d needs "true", a file, a title and a severity`, path, i+1)
		case slices.ContainsFunc(byCase[f.Case], hasTitle):
			return nil, fmt.Errorf("%s: finding %d needs a title that no other of its case has", path, i+1)
		}
		byCase[f.Case] = append(byCase[f.Case], f)
	}
	return byCase, err
}

// planter stands in for the reviewing model. It reports the planted findings once, and nothing in any later batch or
// second look, so that verification is all that the real model does.
type planter struct {
	findings []plantedFinding

	mu      sync.Mutex
	planted bool
	// verifications holds the requests that were left to the model.
	verifications []byte
}

// answer is false for a request that is to be passed on.
func (p *planter) answer(path string, request []byte) ([]byte, bool) {
	format := answerFormat(path)
	if format == "" {
		return nil, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.planted && bytes.Contains(request, inJSON("<candidate")) {
		p.verifications = append(p.verifications, request...)
		return nil, false
	}
	claims := []claim{}
	if !p.planted {
		for _, f := range p.findings {
			claims = append(claims, f.claim)
		}
		p.planted = true
	}
	list, _ := json.Marshal(claims) // Strings and numbers always encode.
	text := fmt.Sprintf(`{"summary":"","findings":%s}`, list)
	return fmt.Appendf(nil, format, `"`+string(inJSON(text))+`"`), true
}

// unverified names a finding that no request for verification held. That it is gone would say nothing of the model.
func (p *planter) unverified() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, f := range p.findings {
		if !bytes.Contains(p.verifications, inJSON(f.Title)) {
			return fmt.Errorf("the binary did not have %q verified: check its place, and that verification is on", f.Title)
		}
	}
	return nil
}
