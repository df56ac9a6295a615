package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/safetext"
)

// Earlier is the last complete review of the same pull request with the same settings.
type Earlier struct {
	Base, Head string
	Summary    string
	// Criteria are its verdicts, in the order of Brief.Criteria.
	Criteria []Criterion
	// Limited holds the digests of the paths that it did not read in full.
	Limited []string
}

// Known is a finding of an earlier review.
type Known struct {
	finding.Tracked
	// Replies are what people have said to it.
	Replies []string
}

// awaitsVerdict reports whether the model is to say if the problem is still there.
func (k Known) awaitsVerdict() bool {
	return k.Now.Changed && (k.State() == finding.Open || k.State() == finding.ResolvedByPerson)
}

// mayBeBack reports whether the finding was taken for fixed although its code is there, or was withdrawn for code that
// has gone.
func (k Known) mayBeBack() bool {
	fixedInPlace := k.State() == finding.Fixed && !k.Now.Absent
	return fixedInPlace || k.Now.CameBack || k.Now.EvidenceGone
}

// isOver reports whether no push can bring the finding back.
func (k Known) isOver() bool {
	return k.State() == finding.Dismissed || k.State() == finding.Withdrawn && !k.Now.EvidenceGone
}

// numbering gives the earlier findings the numbers by which the model names them: a thread's id, and for the entries
// of the summary the numbers that follow the last of those.
type numbering struct{ lastThread int }

func numberingOf(known []Known) (n numbering) {
	for _, k := range known {
		n.lastThread = max(n.lastThread, k.ID.Thread)
	}
	return n
}

func (n numbering) number(id finding.ID) int {
	if id.Thread != 0 {
		return id.Thread
	}
	return n.lastThread + id.Entry
}

func (n numbering) id(number int) finding.ID {
	if number > n.lastThread {
		return finding.ID{Entry: number - n.lastThread}
	}
	return finding.ID{Thread: number}
}

// earlierList is what a batch's prompt says of earlier findings.
type earlierList struct {
	text string
	// shown are the findings that it lists, and judged are those of which the model sees enough to call them fixed.
	shown, judged []finding.ID
}

// earlierFindings lists the known findings in a batch's files, and those in no changed file. After a push it lists
// the others too, since a fix may be made or undone in another file.
func (p prompts) earlierFindings(ctx context.Context, b batch) (list earlierList) {
	known := slices.Clone(p.brief.Known)
	slices.SortStableFunc(known, func(a, b Known) int { return int(a.State() - b.State()) })
	var text strings.Builder
	for _, k := range known {
		inFile := func(shown piece) bool { return shown.File.Path == k.Now.Path }
		inBatch := slices.ContainsFunc(b, inFile)
		inOtherChangedFile := !inBatch && p.change.Has(k.Now.Path)
		pushMayAffect := p.brief.Earlier != nil && !k.isOver()
		if inOtherChangedFile && !pushMayAffect {
			continue
		}
		entry, code := p.describeKnown(k), p.codeOfKnown(ctx, k)
		room := p.budget.list - text.Len()
		if len(entry) > room {
			continue
		} else if len(entry)+len(code) > room {
			code = ""
		}
		text.WriteString(entry + code)
		list.shown = append(list.shown, k.ID)
		showsLine := func(shown piece) bool { return inFile(shown) && shown.shows(k.Now.Line) }
		if !inBatch || code != "" || slices.ContainsFunc(b, showsLine) {
			list.judged = append(list.judged, k.ID)
		}
	}
	if text.Len() > 0 {
		list.text = safetext.Tagged("earlier_findings", text.String())
	}
	return list
}

func (p prompts) describeKnown(k Known) string {
	const lastReplies = 3
	number := numberingOf(p.brief.Known).number(k.ID)
	entry := oneLine(fmt.Sprintf("id %d, %s:%d, %s: %s", number, k.Now.Path, k.Now.Line, k.State(), k.Title)) + "\n"
	for _, place := range k.PresentPlaces()[1:] {
		entry += "  " + oneLine(fmt.Sprintf("also at %s:%d", place.Path, place.Line)) + "\n"
	}
	if k.awaitsVerdict() {
		entry += "  JUDGE: its code has changed.\n"
	}
	if k.Now.EvidenceGone {
		entry += "  The code for which it was withdrawn has gone: report it again if it holds now.\n"
	}
	if k.awaitsVerdict() || k.mayBeBack() {
		entry += "  the problem was: " + safetext.Head(oneLine(k.Body), 400) + "\n"
	}
	for _, reply := range k.Replies[max(0, len(k.Replies)-lastReplies):] {
		entry += "  reply by " + safetext.Head(oneLine(reply), 1_000) + "\n"
	}
	return entry
}

// codeOfKnown shows the code of a finding that the model is to think about again, which the batch may not hold.
func (p prompts) codeOfKnown(ctx context.Context, k Known) (text string) {
	const around, longestLine = 3, 300
	if !k.awaitsVerdict() && !k.mayBeBack() {
		return ""
	}
	if k.Now.Changed && k.Place.Quote != "" && !p.settings.Excludes(k.Place.Path) {
		text = "  its code was:\n" + k.Place.Quote + "\n"
	}
	now := k.Finding
	now.Place.Path, now.Place.Line = k.Now.Path, k.Now.Line
	lines := slices.Clone(p.change.Code(ctx, now, around))
	for i := range lines {
		lines[i].Text = safetext.Head(lines[i].Text, longestLine)
	}
	if len(lines) > 0 {
		text += "  the code there now:\n" + diff.Format(lines)
	}
	return text
}
