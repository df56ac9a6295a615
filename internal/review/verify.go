package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/llm"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

const (
	evidenceLines = 12
	maxCandidates = 40
)

// verifier shows the model its findings again, each with its code, and has it try to refute them.
type verifier struct {
	client         *client
	tools          tools
	change         *changeset.Change
	system, intent string
	// room is the number of bytes that one request has for its candidates.
	room int
}

// candidate is a finding that is to be verified, with the code that the model needs for that.
type candidate struct {
	finding  finding.Finding
	excerpts []excerpt
}

// excerpt is some lines of a file.
type excerpt struct {
	path  string
	lines []diff.Line
}

// shownLines holds the lines that a request has already, since findings often lie close together.
type shownLines map[shownLine]bool

type shownLine struct {
	path     string
	old, new int
}

// text is at most limit bytes. It adds its lines to those that are shown, unless it had to be cut.
func (c candidate) text(shown shownLines, limit int) string {
	f := c.finding
	text := fmt.Sprintf("%s:%d, %s: %s\n%s\n", oneLine(f.File), f.Place.Line, f.Severity, f.Title, f.Body)
	added := shownLines{}
	for _, e := range c.excerpts {
		var fresh []diff.Line
		for _, line := range e.lines {
			if key := (shownLine{e.path, line.Old, line.New}); !shown[key] && !added[key] {
				fresh, added[key] = append(fresh, line), true
			}
		}
		if len(fresh) > 0 {
			text += "In " + oneLine(e.path) + ":\n" + diff.Format(fresh)
		}
	}
	if len(text) <= limit {
		maps.Copy(shown, added)
	}
	return safetext.Head(text, limit)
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
	slices.SortStableFunc(all.kept, func(a, b finding.Finding) int { return b.Severity.Rank() - a.Severity.Rank() })
	return all.kept, all.err
}

// groups divides the findings, in their order, into groups that each fit in one request.
func (v verifier) groups(ctx context.Context, findings []finding.Finding) [][]candidate {
	var groups [][]candidate
	used := 0
	for _, f := range findings {
		c := candidate{f, v.excerptsFor(ctx, f)}
		text := c.text(shownLines{}, v.room/2)
		last := len(groups) - 1
		if last < 0 || len(groups[last]) == maxCandidates || used+len(text) >= v.room*9/10 {
			groups, last, used = append(groups, nil), last+1, 0
		}
		groups[last] = append(groups[last], c)
		used += len(text)
	}
	return groups
}

// confirm asks about one group, or about its halves if it is too large for the model.
func (v verifier) confirm(ctx context.Context, group []candidate) verified {
	checked, err := ask(ctx, v.client, v.request(group), func(text string) ([]verification, error) {
		return extractAll(text, func(raw json.RawMessage) (verification, error) { return readVerification(raw, len(group)) })
	})
	if half := len(group) / 2; half > 0 && v.client.shouldSplit(err) {
		return joinVerified(v.confirm(ctx, group[:half]), v.confirm(ctx, group[half:]))
	}
	v.client.recordResult(err)
	result := verified{err: err}
	for i, c := range group {
		confirms := func(said verification) bool { return slices.Contains(said.confirmed, i) }
		if at := slices.IndexFunc(checked, confirms); err != nil || at >= 0 {
			if err == nil {
				c.finding.Severity = cmp.Or(checked[at].severities[i], c.finding.Severity)
			}
			result.kept = append(result.kept, c.finding)
		}
	}
	return result
}

func (v verifier) request(group []candidate) llm.Request {
	var candidates strings.Builder
	shown := shownLines{}
	for i, c := range group {
		candidates.WriteString(safetext.Tagged(fmt.Sprintf(`candidate number="%d"`, i), c.text(shown, v.room/2)))
	}
	return v.tools.addTo(llm.Request{
		System: v.system,
		Prompt: v.intent + candidates.String(),
		Schema: verificationSchema(),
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

// verification is what the model said of a group of candidates.
type verification struct {
	confirmed []int
	// severities holds, by number, those that it gave in a word that we know.
	severities map[int]config.Severity
}

func readVerification(raw json.RawMessage, candidates int) (v verification, err error) {
	if v.confirmed, err = readConfirmed(raw, candidates); err != nil {
		return v, err
	}
	o, _ := readObject(raw)
	var checks []json.RawMessage
	_ = json.Unmarshal(o["checks"], &checks) // Without them, the severities stay.
	v.severities = map[int]config.Severity{}
	for _, entry := range checks {
		check, _ := readObject(entry)
		if numbers := check.numbers("number"); len(numbers) == 1 {
			v.severities[numbers[0]] = namedSeverity(severityOf(check))
		}
	}
	return v, nil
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
