package review

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/llm"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

const (
	evidenceLines  = 20
	maxCandidates  = 40
	verifiedSchema = `{"type":"object","additionalProperties":false,"required":["confirmed"],` +
		`"properties":{"confirmed":{"type":"array","items":{"type":"integer"}}}}`
)

// verifier shows the model its findings again, each with its code, and asks which of them hold.
type verifier struct {
	client         *client
	tools          tools
	change         *changeset.Change
	system, intent string
	// room is the number of bytes that one request has for its candidates.
	room int
}

// candidate is a finding that is to be verified, with the text that shows it to the model.
type candidate struct {
	finding finding.Finding
	text    string
}

// verified is the findings that are kept of some candidates, and why any of them could not be verified.
type verified struct {
	kept []finding.Finding
	err  error
}

func newVerifier(c *client, p prompts, t tools) verifier {
	v := verifier{client: c, tools: t, change: p.change, system: verifyPrompt + p.teamRules(), intent: p.intent()}
	if role := p.customRole(); role != "" {
		v.system += "\nThe reviewer was told:\n" + role + "\n"
	}
	v.system += focusSection(p.brief.Focus)
	v.room = max(1, p.budget.total-len(v.system)-len(v.intent)-p.budget.toolResults)
	return v
}

// verify drops the findings that the model does not confirm. Those of a request that fails are kept.
func (v verifier) verify(ctx context.Context, findings []finding.Finding) ([]finding.Finding, error) {
	v.client.OnProgress(fmt.Sprintf("Verifying %d finding(s).", len(findings)))
	confirm := func(group []candidate) verified { return v.confirm(ctx, group) }
	all := joinVerified(parallel.Map(concurrentRequests, v.groups(ctx, findings), confirm)...)
	return all.kept, all.err
}

// groups divides the findings, in their order, into groups that each fit in one request.
func (v verifier) groups(ctx context.Context, findings []finding.Finding) [][]candidate {
	var groups [][]candidate
	used := 0
	for _, f := range findings {
		text := fmt.Sprintf("%s:%d, %s: %s\n%s\n", oneLine(f.File), f.Place.Line, f.Severity, f.Title, f.Body)
		text = safetext.Head(text+diff.Format(v.change.Code(ctx, f, evidenceLines)), v.room/2)
		last := len(groups) - 1
		if last < 0 || len(groups[last]) == maxCandidates || used+len(text) >= v.room*9/10 {
			groups, last, used = append(groups, nil), last+1, 0
		}
		groups[last] = append(groups[last], candidate{f, text})
		used += len(text)
	}
	return groups
}

// confirm asks about one group, or about its halves if it is too large for the model.
func (v verifier) confirm(ctx context.Context, group []candidate) verified {
	confirmed, err := ask(ctx, v.client, v.request(group), func(text string) ([]int, error) {
		lists, err := extractAll(text, func(raw json.RawMessage) ([]int, error) { return readConfirmed(raw, len(group)) })
		return slices.Concat(lists...), err
	})
	if half := len(group) / 2; half > 0 && v.client.shouldSplit(err) {
		return joinVerified(v.confirm(ctx, group[:half]), v.confirm(ctx, group[half:]))
	}
	v.client.recordResult(err)
	result := verified{err: err}
	for i, c := range group {
		if err != nil || slices.Contains(confirmed, i) {
			result.kept = append(result.kept, c.finding)
		}
	}
	return result
}

func (v verifier) request(group []candidate) llm.Request {
	var candidates strings.Builder
	for i, c := range group {
		candidates.WriteString(safetext.Tagged(fmt.Sprintf(`candidate number="%d"`, i), c.text))
	}
	return v.tools.addTo(llm.Request{
		System: v.system,
		Prompt: v.intent + candidates.String(),
		Schema: &llm.Schema{Name: "verification", JSON: json.RawMessage(verifiedSchema)},
	})
}

func joinVerified(results ...verified) verified {
	var kept []finding.Finding
	var errs []error
	for _, result := range results {
		kept, errs = append(kept, result.kept...), append(errs, result.err)
	}
	return verified{kept, parallel.Distinct(errs)}
}

// readConfirmed is strict, since a number that it failed to read would drop a finding.
func readConfirmed(raw json.RawMessage, candidates int) ([]int, error) {
	o, _ := readObject(raw)
	var entries []json.Number
	if o["confirmed"] == nil {
		return nil, errNoAnswer
	} else if json.Unmarshal(o["confirmed"], &entries) != nil || entries == nil {
		return nil, errors.New(`its "confirmed" is no list of numbers`)
	}
	confirmed := make([]int, len(entries))
	for i, entry := range entries {
		number, err := entry.Int64()
		confirmed[i] = int(number)
		if err != nil || number < 0 || int(number) >= candidates {
			return nil, fmt.Errorf("there is no candidate number %s", entry)
		}
	}
	return confirmed, nil
}
