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

// mayBeBack reports whether the finding was taken for fixed, although its code is there.
func (k Known) mayBeBack() bool {
	return !k.Now.Absent && k.State() == finding.Fixed || k.Now.CameBack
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
	// shown are all that it lists. Of those, the model sees enough to judge the ones in judged.
	shown, judged []finding.ID
}

// earlier lists the known findings in a batch's files, and those in no changed file. After a push it lists the others
// too, since a fix may be made or undone in another file.
func (s *session) earlier(ctx context.Context, b batch) (list earlierList) {
	known := slices.Clone(s.brief.Known)
	slices.SortStableFunc(known, func(a, b Known) int { return int(a.State() - b.State()) })
	var text strings.Builder
	for _, k := range known {
		inFile := func(p piece) bool { return p.file.Path == k.Now.Path }
		inBatch, elsewhere := slices.ContainsFunc(b, inFile), s.change.byPath[k.Now.Path] != nil
		if !inBatch && elsewhere && (s.brief.Earlier == nil || k.State() == finding.Dismissed) {
			continue
		}
		entry, code := s.describeKnown(k), s.codeOfKnown(ctx, k)
		room := s.listRoom() - text.Len()
		if len(entry) > room {
			continue
		} else if len(entry)+len(code) > room {
			code = ""
		}
		text.WriteString(entry + code)
		list.shown = append(list.shown, k.ID)
		if !inBatch || code != "" || slices.ContainsFunc(b, func(p piece) bool { return inFile(p) && p.shows(k.Now.Line) }) {
			list.judged = append(list.judged, k.ID)
		}
	}
	if text.Len() > 0 {
		list.text = safetext.Tagged("earlier_findings", text.String())
	}
	return list
}

func (s *session) describeKnown(k Known) string {
	const lastReplies = 3
	number := numberingOf(s.brief.Known).number(k.ID)
	entry := oneLine(fmt.Sprintf("id %d, %s:%d, %s: %s", number, k.Now.Path, k.Now.Line, k.State(), k.Title)) + "\n"
	if k.awaitsVerdict() {
		entry += "  JUDGE: its code has changed.\n"
	}
	if k.awaitsVerdict() || k.mayBeBack() {
		entry += "  the problem was: " + within(oneLine(k.Body), 400) + "\n"
	}
	for _, reply := range k.Replies[max(0, len(k.Replies)-lastReplies):] {
		entry += "  reply by " + within(oneLine(reply), 1_000) + "\n"
	}
	return entry
}

// codeOfKnown shows the code of a finding that the model is to think about again, which the batch may not hold.
func (s *session) codeOfKnown(ctx context.Context, k Known) (text string) {
	const around, longestLine = 3, 300
	if !k.awaitsVerdict() && !k.mayBeBack() {
		return ""
	}
	if k.Now.Changed && k.Place.Quote != "" && !s.Settings.Excludes(k.Place.Path) {
		text = "  its code was:\n" + k.Place.Quote + "\n"
	}
	now := k.Finding
	now.Place.Path, now.Place.Line = k.Now.Path, k.Now.Line
	lines := slices.Clone(s.change.Code(ctx, now, around))
	for i := range lines {
		lines[i].Text = within(lines[i].Text, longestLine)
	}
	if len(lines) > 0 {
		text += "  the code there now:\n" + diff.Format(lines)
	}
	return text
}
