package publish

import (
	"context"
	"regexp"
	"slices"

	"adoagent/internal/config"
	"adoagent/internal/finding"
)

// openTable matches a summary's table of open findings.
var openTable = regexp.MustCompile(`(?m)^\| Severity \| Open finding \| Where \|(?:\n.+)+`)

// Record returns the finding of a thread, if it is this reviewer's.
func (p Posted) Record(thread int) (finding.Record, bool) {
	at := slices.IndexFunc(p.Records, func(r finding.Record) bool { return r.ID.Thread == thread })
	if at < 0 {
		return finding.Record{}, false
	}
	return p.Records[at], true
}

// Keepers lists the reviewers whose summaries account for a thread's finding, each with its own scope and gate. Only
// a thread of the original task can have several. Where no summary does, its writer has the given settings.
func (t Threads) Keepers(thread int, settings config.Review) []Reviewer {
	lacksIt := func(r Reviewer) bool {
		_, has := t.By(r).Record(thread)
		return !has
	}
	writer := Reviewer{Settings: settings}
	if keepers := slices.DeleteFunc(t.others(writer), lacksIt); len(keepers) > 0 {
		return keepers
	}
	if found := t.Find(thread); found.ID != 0 && found.opening().Finding != nil {
		writer.ID = found.opening().Finding.Reviewer
	}
	return slices.DeleteFunc([]Reviewer{writer}, lacksIt)
}

// StrikeFromSummary takes a withdrawn finding out of the summary, with no review. It lists the open findings anew,
// and leaves all else as it is. The records are those of posted, at their present places.
func (p Publisher) StrikeFromSummary(ctx context.Context, posted Posted, records []finding.Tracked, thread int) error {
	summary, open := posted.Summary, finding.InState(records, finding.Open)
	finding.Sort(open)
	table := p.markdown().table("Open finding", withThreads(open))
	summary.Clear = len(open) == 0 && !summary.Notice
	if summary.Clear {
		table = noFindings
	}
	text := openTable.ReplaceAllLiteralString(posted.summary.comment.Text, table)

	// If more has happened than the withdrawal, the text is out of date elsewhere, and the next review writes it anew.
	if summary.Listed == listing(records) || summary.Listed == listing(reopened(records, thread)) {
		summary.Listed = listing(records)
	} else {
		summary.Listed = ""
	}
	if summary.Clear {
		return p.postSummary(ctx, posted, text, summary)
	}
	return p.putSummary(ctx, posted, text, summary, posted.summary.thread.Status)
}

// reopened gives the records as they were while a thread's finding was open.
func reopened(records []finding.Tracked, thread int) []finding.Tracked {
	records = slices.Clone(records)
	for i, r := range records {
		if r.ID.Thread == thread {
			records[i].Status, records[i].Withdrawal = finding.Active, finding.Withdrawal{}
		}
	}
	return records
}
