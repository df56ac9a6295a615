package finding

import (
	"cmp"
	"slices"
)

// canBe reports whether the words and the severities allow that a finding is the problem of a record. shown says
// whether the model knew of the record.
func canBe(f Finding, r Tracked, shown bool) bool {
	graver := f.Severity.Rank() - r.Severity.Rank()
	named := f.Known == r.ID || sameWords(f, r.Finding)
	switch {
	case sameTitle(f, r.Finding):
		return true
	case r.dismisses():
		// A wrong match here would hide a problem, where any other only shares a thread.
		return named && graver <= 1
	case named:
		return true
	case graver > 1 || graver < -1:
		return false
	case shown && (f.SaidNew || f.Known != ID{}):
		return similarity(f, r.Finding) >= 0.5
	}
	return true
}

// nearness ranks how well a finding's place fits a record's, and says how similar their words must then be.
// The rank is zero where it does not fit.
func nearness(f Finding, r Tracked) (rank, needed float64) {
	at, distance := f.Place, max(f.Place.Line-r.Now.Line, r.Now.Line-f.Place.Line)
	lost := r.Now.Changed || r.Place.Code == ""
	intersects := at.Line < r.Now.Line+r.Place.Lines && r.Now.Line < at.Line+at.Lines
	switch {
	case f.Known == r.ID:
		return 4, 0
	case r.InSummary() && f.File == r.File:
		return 1, 0.5
	case r.InSummary() || at.Path != r.Now.Path:
		return 0, 0
	case at.Line == 0 || r.Now.Line == 0:
		return 1, 0.3
	case distance == 0 && at.Left == r.Place.Left && !r.Now.Changed:
		return 3, 0
	case !lost && intersects:
		return 2, 0.4
	case !lost && distance <= 3 && !f.SaidNew:
		return 2, 0.85
	case lost && distance <= 10:
		return 2, 0.2
	case lost && (r.State() == Open || r.Adopted):
		return 1, 0.5
	}
	return 0, 0
}

// likeness says how surely a finding is the problem of a record; zero means that it is not. The place counts for
// more than the words, which change from run to run.
func likeness(f Finding, r Tracked, shown bool) float64 {
	rank, needed := nearness(f, r)
	if rank == 0 || !canBe(f, r, shown) {
		return 0
	}
	similar := similarity(f, r.Finding)
	if sameTitle(f, r.Finding) {
		similar = max(similar, 2.0/3) // A title may have no word that counts.
	}
	if similar < needed {
		return 0
	}
	// The original task left several threads for one problem; take up the one that is open.
	if r.Status == Active {
		similar += 0.001
	}
	return rank + similar
}

// likenessAt is the best likeness of any of a finding's places to one place of a record. A dismissal is held only
// against the finding's own place, so that it does not hide a new one.
func likenessAt(f Finding, r Tracked, at spot, shown bool) (best float64) {
	places := f.Places()
	if r.dismisses() {
		places = places[:1]
	}
	r.Place, r.Now = at.place, at.now
	for _, f.Place = range places {
		score := likeness(f, r, shown)
		if score > 0 && len(r.Also) > 0 && samePlace(f.Place, at.present()) {
			score += 0.01 // The model's word fits all places of a record alike.
		}
		best = max(best, score)
	}
	return best
}

// match pairs findings with the places of records, each at most once and the surest first. It maps the index of a
// finding to that of its record.
func match(findings []Finding, records []Tracked, shown []ID) map[int]int {
	type target struct{ record, place int }
	type pair struct {
		finding int
		target
		score float64
	}
	var pairs []pair
	for j, record := range records {
		wasShown := slices.Contains(shown, record.ID)
		for k, at := range record.spots() {
			for i, finding := range findings {
				if score := likenessAt(finding, record, at, wasShown); score > 0 {
					pairs = append(pairs, pair{i, target{j, k}, score})
				}
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.score, a.score) })
	matched, taken := map[int]int{}, map[target]bool{}
	for _, p := range pairs {
		if _, found := matched[p.finding]; !found && !taken[p.target] {
			matched[p.finding], taken[p.target] = p.record, true
		}
	}
	return matched
}

// Doubled picks those of a run's new threads that repeat an older one, which another run posted at the same moment.
// Of two such runs, the later one always sees the other's thread, so each need only take back its own.
func Doubled(own, others []Tracked) (doubled []Tracked) {
	findings := make([]Finding, len(own))
	for i, r := range own {
		findings[i] = r.Finding
	}
	matched := match(findings, others, nil)
	for i, r := range own {
		if at, found := matched[i]; found && others[at].ID.Thread < r.ID.Thread {
			doubled = append(doubled, r)
		}
	}
	return doubled
}
