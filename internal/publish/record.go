package publish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

// oldHeading matches the first line of a finding that the original task or release 0.1.0 wrote. Nothing else holds
// their titles.
var oldHeading = regexp.MustCompile(`^\*\*\S+ (CRITICAL|HIGH|MEDIUM|LOW|INFO): (.*)\*\*`)

// record reads a finding's thread.
func (t Thread) record(stored marker.Finding) finding.Record {
	heading, body, _ := strings.Cut(t.Read[0].Text, "\n")
	if stored.Title == "" {
		stored.Title = heading
		if match := oldHeading.FindStringSubmatch(heading); match != nil {
			stored.Title, stored.Severity = match[2], cmp.Or(stored.Severity, strings.ToLower(match[1]))
		}
	}
	if body = strings.TrimSpace(body); len(stored.Also) > 0 && strings.HasPrefix(body, placesLabel) {
		_, body, _ = strings.Cut(body, "\n") // That line is written anew with each update.
	}
	verdict, said := t.verdict()
	return finding.Record{
		Finding: finding.Finding{
			Severity: config.Severity(stored.Severity), Title: stored.Title, Body: strings.TrimSpace(body),
			Place: stored.Place, Also: stored.Also, File: stored.Place.Path,
		},
		ID: finding.ID{Thread: t.ID}, FirstKey: stored.ID, Iteration: stored.Iteration, Posted: t.Read[0].Published,
		Opened: stored.Opened,
		Status: statusOf(t.Status), BornClosed: stored.BornClosed, Adopted: t.original != "", Verdict: verdict,
		AgentPushed: slices.ContainsFunc(t.Read, func(c trust.Comment) bool {
			return c.ID > said.ID && c.Marker != nil && c.Marker.Reply != nil && c.Marker.Reply.Commit != ""
		}),
		Withdrawal: t.withdrawalAfter(said.ID),
	}
}

// withdrawalAfter is zero unless a reply after the given comment takes the finding back.
func (t Thread) withdrawalAfter(commentID int) finding.Withdrawal {
	for _, comment := range slices.Backward(t.Read) {
		if m := comment.Marker; comment.ID > commentID && m != nil && m.Reply != nil && m.Reply.IsWithdrawal() {
			return finding.Withdrawal{Evidence: m.Reply.Withdraws, Closing: m.Reply.Closing}
		}
	}
	return finding.Withdrawal{}
}

// WasWithdrawn reports whether the reviewer has ever taken back the thread's finding.
func (t Thread) WasWithdrawn() bool { return t.withdrawalAfter(0) != finding.Withdrawal{} }

// verdict is the reviewer's last word on a finding, and the comment that holds it.
func (t Thread) verdict() (marker.Verdict, trust.Comment) {
	for _, comment := range slices.Backward(t.Read) {
		if m := comment.Marker; m != nil && m.Verdict != nil {
			return *m.Verdict, comment
		}
	}
	return marker.Verdict{}, trust.Comment{}
}

func statusOf(status azdo.ThreadStatus) finding.Status {
	switch status {
	case azdo.ThreadActive, azdo.ThreadPending:
		return finding.Active
	case azdo.ThreadClosed:
		return finding.Closed
	case azdo.ThreadWontFix, azdo.ThreadByDesign:
		return finding.WontFix
	}
	return finding.Resolved
}
