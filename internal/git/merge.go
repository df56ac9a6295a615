package git

import (
	"slices"
	"strings"

	"adoagent/internal/diff"
)

// merge makes both sides' changes to base. Where they clash, theirs wins and clean is false. Unlike git,
// it lets the sides change neighbouring lines, and it writes no object, which might hold a token.
func merge(base, ours, theirs version) (merged version, clean bool) {
	executable := theirs.executable
	if base.executable == theirs.executable {
		executable = ours.executable
	}
	base.executable, ours.executable, theirs.executable = executable, executable, executable
	switch {
	case base == ours || ours == theirs:
		return theirs, true
	case base == theirs:
		return ours, true
	case !base.isText() || !ours.isText() || !theirs.isText():
		return theirs, false
	}
	theirs.content, clean = mergeLines(base.content, ours.content, theirs.content)
	return theirs, clean
}

// hunk replaces the lines from start up to end.
type hunk struct {
	start, end int
	lines      []string
}

func hunks(base []string, changed string) (all []hunk) {
	at, open := 0, false
	for _, line := range diff.Compare(base, strings.Split(changed, "\n")) {
		if line.Op != diff.Same && !open {
			all = append(all, hunk{start: at, end: at})
		}
		open = line.Op != diff.Same
		switch last := len(all) - 1; line.Op {
		case diff.Added:
			all[last].lines = append(all[last].lines, line.Text)
		case diff.Removed:
			at++
			all[last].end = at
		default:
			at++
		}
	}
	return all
}

func mergeLines(base, ours, theirs string) (merged string, clean bool) {
	lines := strings.Split(base, "\n")
	our, their := hunks(lines, ours), hunks(lines, theirs)
	var out []string
	at := 0
	apply := func(h hunk) { out, at = append(append(out, lines[at:h.start]...), h.lines...), h.end }
	clean = true
	for len(our) > 0 && len(their) > 0 {
		switch a, b := our[0], their[0]; {
		case a.start == b.start && a.end == b.end && slices.Equal(a.lines, b.lines):
			our = our[1:]
		case a.end <= b.start:
			apply(a)
			our = our[1:]
		case b.end <= a.start:
			apply(b)
			their = their[1:]
		default:
			our, clean = our[1:], false
		}
	}
	for _, h := range slices.Concat(our, their) {
		apply(h)
	}
	return strings.Join(append(out, lines[at:]...), "\n"), clean
}
