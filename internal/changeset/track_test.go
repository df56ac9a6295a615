package changeset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

func TestTrack(t *testing.T) {
	const (
		start  = "open()\nclose()\n"
		defect = "open()\nrun(eval(input))\nclose()\n"
		fixed  = "open()\nrun(parse(text))\nclose()\n"
	)
	resolve := func(r *finding.Record) { r.Status = finding.Resolved }
	dropQuote := func(r *finding.Record) { r.Place.Quote, r.Place.OnChange = "", false }
	adopt := func(r *finding.Record) {
		r.Place = marker.Place{Path: r.Place.Path, Line: r.Place.Line}
		r.Adopted, r.Iteration, r.Posted = true, 0, pushTime(1).Add(time.Minute)
	}
	tests := map[string]struct {
		// The first push puts the finding's code on line 2 of a.go, which the target branch has unless isAdded is set.
		isAdded bool
		// stored alters the finding's record, and pushes follow its review.
		stored func(*finding.Record)
		pushes []snapshot
		// retargeted makes the first push the merge base of the last one.
		retargeted bool
		want       finding.Position
	}{
		"untouched": {
			pushes: []snapshot{{"b.go": "other()\n"}},
			want:   finding.Position{Path: "a.go", Line: 2},
		},
		"shifted and indented": {
			pushes: []snapshot{{"a.go": "first()\nopen()\n\trun(eval(input))\nclose()\n"}},
			want:   finding.Position{Path: "a.go", Line: 3},
		},
		"changed, with the code still there": {
			pushes: []snapshot{{"a.go": "open()\nif ok { run(eval(input)) }\nclose()\n"}},
			want:   finding.Position{Path: "a.go", Line: 2, Changed: true},
		},
		"absent after a fix": {
			pushes: []snapshot{{"a.go": fixed}},
			want:   finding.Position{Path: "a.go", Line: 2, Changed: true, Absent: true},
		},
		"absent after a revert": {
			pushes: []snapshot{{"a.go": start}},
			want:   finding.Position{Path: "a.go", Line: 2, Changed: true, Absent: true},
		},
		"absent with its file": {
			isAdded: true, pushes: []snapshot{{"a.go": ""}},
			want: finding.Position{Path: "a.go", Line: 2, Changed: true, Absent: true},
		},
		"moved to another file": {
			pushes: []snapshot{{"a.go": start, "b.go": "run(eval(input))\n"}},
			want:   finding.Position{Path: "a.go", Line: 2, Changed: true},
		},
		"renamed, as git sees": {
			pushes: []snapshot{{"a.go": "", "b.go": defect + countedLines("kept", 9)}},
			want:   finding.Position{Path: "b.go", Line: 2},
		},
		"renamed after the pull request added it": {
			isAdded: true, pushes: []snapshot{{"a.go": "", "b.go": "first()\n" + defect}},
			want: finding.Position{Path: "b.go", Line: 3},
		},
		"came back after it was resolved": {
			stored: resolve, pushes: []snapshot{{"a.go": fixed}, {"a.go": defect}},
			want: finding.Position{Path: "a.go", Line: 2, CameBack: true},
		},
		"resolved and never changed": {
			stored: resolve, pushes: []snapshot{{"b.go": "one()\n"}, {"b.go": "two()\n"}},
			want: finding.Position{Path: "a.go", Line: 2},
		},
		"retargeted to a branch that has the code": {
			retargeted: true, pushes: []snapshot{{"a.go": defect + "more()\n"}},
			want: finding.Position{Path: "a.go", Line: 2, Changed: true, Absent: true},
		},
		"stored without a quote, and fixed": {
			stored: dropQuote, pushes: []snapshot{{"a.go": fixed}},
			want: finding.Position{Path: "a.go", Line: 2, Changed: true, Absent: true},
		},
		"stored without a quote, and moved": {
			stored: dropQuote, pushes: []snapshot{{"a.go": start, "b.go": "run(eval(input))\n"}},
			want: finding.Position{Path: "a.go", Line: 2, Changed: true},
		},
		"adopted with only a line number": {
			stored: adopt, pushes: []snapshot{{"a.go": "first()\n" + defect}},
			want: finding.Position{Path: "a.go", Line: 3},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			repo := newTestRepo(t)
			// commit gives a.go a tail that never changes, so that git can recognise the file under another name.
			commit := func(files snapshot) string {
				if files["a.go"] != "" {
					files["a.go"] += countedLines("kept", 9)
				}
				return repo.commit(files)
			}
			target := snapshot{"a.go": start}
			if test.isAdded {
				target = snapshot{}
			}
			base := commit(target)
			history := History{Reviewed: 1}
			for i, files := range append([]snapshot{{"a.go": defect}}, test.pushes...) {
				history.Pushes = append(history.Pushes, Push{i + 1, base, commit(files), pushTime(i + 1)})
			}
			first, last := history.Pushes[0], &history.Pushes[len(history.Pushes)-1]
			if test.retargeted {
				last.Base = first.Head
			}
			place := repo.load(first.Base, first.Head).Locate(t.Context(), Citation{Path: "a.go", Line: 2}).Place
			require.Equal(t, "run(eval(input))", place.Quote)
			record := finding.Record{Finding: finding.Finding{Place: place}, ID: finding.ID{Thread: 1}, Iteration: 1}
			if test.stored != nil {
				test.stored(&record)
			}

			tracked := repo.load(last.Base, last.Head).Track(t.Context(), []finding.Record{record}, history)

			require.Len(t, tracked, 1)
			assert.Equal(t, test.want, tracked[0].Now)
			assert.Equal(t, place, tracked[0].Place, "what was not stored of the place is read from its push")
		})
	}
}

func pushTime(iteration int) time.Time { return time.Date(2025, 1, iteration, 0, 0, 0, 0, time.UTC) }
