package edit

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"adoagent/internal/diff"
)

var (
	// foreignRun matches letters outside ASCII. In a double-byte code page, the second byte may look like ASCII.
	foreignRun = regexp.MustCompile(`(?:[^\x00-\x7F][\x40-\x7E]?)+`)

	errUnknownCodePage = errors.New("it is saved in a legacy code page, and the edit adds letters in UTF-8")
)

type line struct{ text, end string }

// splitLines cuts at LF and CRLF, and also at a lone CR if that is the file's line end.
func splitLines(text, usualEnd string) (lines []line) {
	for text != "" {
		at := strings.IndexAny(text, "\n"+usualEnd)
		if at < 0 {
			return append(lines, line{text, ""})
		}
		next := at + 1
		if strings.HasPrefix(text[at:], "\r\n") {
			next++
		} else if text[at] == '\n' && strings.HasSuffix(text[:at], "\r") {
			at--
		}
		lines, text = append(lines, line{text[:at], text[at:next]}), text[next:]
	}
	return lines
}

// keptLines gives the lines of an edited text the bytes that they had before.
type keptLines struct {
	before, after []line
	// checkLetters is unset when the encoding is meant to change.
	checkLetters bool
	keepEnds     bool
}

// replaced is a run of old lines, and the run of new ones in its place.
type replaced struct{ oldStart, oldEnd, newStart, newEnd int }

func (k keptLines) join() (string, error) {
	read := readAsUTF8(k.before)
	out := slices.Clone(k.after)
	var runs []replaced
	open := false
	for _, compared := range diff.Compare(read, readAsUTF8(k.after)) {
		if compared.Op == diff.Same {
			k.keep(&out[compared.New-1], k.before[compared.Old-1])
			open = false
			continue
		}
		if !open {
			start := replaced{oldStart: compared.Old, newStart: compared.New - 1}
			if compared.Op == diff.Removed {
				start = replaced{oldStart: compared.Old - 1, newStart: compared.New}
			}
			runs, open = append(runs, start), true
		}
		runs[len(runs)-1].oldEnd, runs[len(runs)-1].newEnd = compared.Old, compared.New
	}
	if k.checkLetters {
		if err := k.restoreLetters(out, runs, read); err != nil {
			return "", err
		}
	}
	if k.keepEnds {
		k.restoreEnds(out, runs)
	}
	var text strings.Builder
	for _, l := range out {
		text.WriteString(l.text + l.end)
	}
	return text.String(), nil
}

func readAsUTF8(lines []line) []string {
	texts := make([]string, len(lines))
	for i, l := range lines {
		texts[i] = asUTF8(l.text)
	}
	return texts
}

// keep restores a line that reads as before. One that is still in its code page was written on purpose.
func (k keptLines) keep(now *line, was line) {
	if utf8.ValidString(now.text) {
		now.text = was.text
	}
	if k.keepEnds {
		now.end = was.end
	}
}

// restoreEnds ends each new line like the one that it replaces or follows, and the last as the last did.
func (k keptLines) restoreEnds(out []line, runs []replaced) {
	for _, run := range runs {
		for i := run.newStart; i < run.newEnd; i++ {
			model := min(run.oldStart+i-run.newStart, run.oldEnd-1)
			out[i].end = k.before[max(model, 0)].end
		}
	}
	last := len(out) - 1
	usual := cmp.Or(k.before[max(len(k.before)-2, 0)].end, k.after[0].end, "\n")
	for i := range out {
		out[i].end = cmp.Or(out[i].end, usual)
	}
	if k.before[len(k.before)-1].end == "" {
		out[last].end = ""
	}
}

// restoreLetters puts the bytes of a legacy code page back into the lines that were edited, moved or copied.
func (k keptLines) restoreLetters(out []line, runs []replaced, read []string) error {
	wholeLines, legacy, unicode := originals{}, 0, 0
	for _, l := range k.before {
		if !utf8.ValidString(l.text) {
			legacy++
		} else if !isASCII(l.text) {
			unicode++
		} else {
			continue
		}
		wholeLines.add(l.text)
	}
	if legacy == 0 {
		return nil
	}
	for _, run := range runs {
		if run.newStart == run.newEnd && k.couldBeOtherLines(run, read) {
			return errUnrepairable
		}
		err := restoreRun(k.before[run.oldStart:run.oldEnd], out[run.newStart:run.newEnd], wholeLines, legacy > unicode)
		if err != nil {
			return err
		}
	}
	return nil
}

// couldBeOtherLines reports whether deleting other lines would read the same, and leave other bytes.
func (k keptLines) couldBeOtherLines(run replaced, read []string) bool {
	length := run.oldEnd - run.oldStart
	for _, step := range []int{1, -1} {
		for i := run.oldStart + min(step, 0); i >= 0 && i+length < len(read) && read[i] == read[i+length]; i += step {
			if k.before[i].text != k.before[i+length].text {
				return slices.ContainsFunc(k.after, func(l line) bool { return l.text == read[i] })
			}
		}
	}
	return false
}

// originals maps a text as it is read to its bytes, or to nothing if several read alike.
type originals map[string]string

func (o originals) add(text string) {
	read := asUTF8(text)
	if known, found := o[read]; found && known != text {
		text = ""
	}
	o[read] = text
}

func foreignRuns(lines []line) (runs []string) {
	for _, l := range lines {
		runs = append(runs, foreignRun.FindAllString(l.text, -1)...)
	}
	return runs
}

// restoreRun finds the letters of the new lines in those that they replace: in order if all are still
// there, and otherwise each by how it reads.
func restoreRun(old, added []line, wholeLines originals, isLegacy bool) (err error) {
	had := foreignRuns(old)
	inOrder := slices.EqualFunc(had, foreignRuns(added), func(a, b string) bool { return asUTF8(a) == b })
	letters := originals{}
	for _, run := range had {
		letters.add(run)
	}
	restore := func(run string) string {
		switch {
		case inOrder:
			run, had = had[0], had[1:]
		case letters[run] != "":
			run = letters[run]
		case strings.Contains(run, replacement):
			err = errUnrepairable
		case isLegacy:
			err = errUnknownCodePage
		}
		return run
	}
	for i, l := range added {
		if whole := wholeLines[l.text]; whole != "" && !inOrder {
			added[i].text = whole
		} else if inOrder || utf8.ValidString(l.text) {
			added[i].text = foreignRun.ReplaceAllStringFunc(l.text, restore)
		}
	}
	return err
}
