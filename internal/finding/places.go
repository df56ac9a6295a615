package finding

import (
	"slices"

	"adoagent/internal/marker"
)

// maxPlaces is how many places one finding has at most, so that its thread can store them.
const maxPlaces = 30

// Places lists where the mistake is, the finding's own place first.
func (f Finding) Places() []marker.Place { return append([]marker.Place{f.Place}, f.Also...) }

func samePlace(a, b marker.Place) bool {
	return a.Path == b.Path && a.Line == b.Line && a.Left == b.Left
}

func overlap(a, b marker.Place) bool {
	shareLines := a.Line < b.Line+b.Lines && b.Line < a.Line+a.Lines
	return samePlace(a, b) || a.Path == b.Path && a.Left == b.Left && shareLines
}

// withPlaces adds those of the places that the finding lacks.
func (f Finding) withPlaces(places []marker.Place) Finding {
	for _, place := range places {
		isIt := func(other marker.Place) bool { return samePlace(place, other) }
		if place.Path != "" && !slices.ContainsFunc(f.Places(), isIt) {
			f.Also = append(slices.Clip(f.Also), place)
		}
	}
	return f
}

// tidy leaves a finding with each of its places once. One that has only other places stands on the first of them.
func (f Finding) tidy() Finding {
	also := f.Also
	if f.InSummary() && len(also) > 0 {
		f.Place, f.File, f.EndOffset, f.Applicable = also[0], also[0].Path, 1, false
	}
	f.Also = nil
	f = f.withPlaces(also)
	f.Also = f.Also[:min(len(f.Also), maxPlaces-1)]
	return f
}

// absorb takes over the places of another report of the same mistake, if both have a place and there is room.
func (f *Finding) absorb(other Finding) bool {
	joined := f.withPlaces(other.Places())
	if f.InSummary() || other.InSummary() || len(joined.Places()) > maxPlaces {
		return false
	}
	*f = joined
	return true
}

// mistake is one problem of a review, with all its places.
type mistake struct {
	Finding
	// record is the index of the earlier finding that it repeats, or -1.
	record int
}

// gather folds the reports of one mistake into one. It does so after they are matched, so that earlier findings with
// one title stay apart, and a dismissed one hides no place that the model takes for new.
func gather(report Report, records []Tracked) (mistakes []mistake) {
	findings := make([]Finding, len(report.Findings))
	for i, f := range report.Findings {
		findings[i] = f.tidy()
	}
	matched := match(findings, records, report.Shown)
	var fresh []Finding
	for i, f := range findings {
		record, found := matched[i]
		first := slices.IndexFunc(mistakes, func(m mistake) bool { return m.record == record })
		switch {
		case found && first < 0:
			mistakes = append(mistakes, mistake{f, record})
		case !found || otherProblem(f, records[record].Record) != nil || !mistakes[first].absorb(f):
			fresh = append(fresh, f)
		}
	}
	for _, f := range fresh {
		absorbed := false
		for i := 0; i < len(mistakes) && !absorbed; i++ {
			m := &mistakes[i]
			wouldHide := m.record >= 0 && records[m.record].dismisses() && f.Known != records[m.record].ID
			absorbed = !wouldHide && m.Severity == f.Severity && sameTitle(m.Finding, f) && m.absorb(f)
		}
		if !absorbed {
			mistakes = append(mistakes, mistake{f, -1})
		}
	}
	return mistakes
}

// spot is a place of an earlier finding, with where its code is now.
type spot struct {
	place marker.Place
	now   Position
}

func unmoved(place marker.Place) spot {
	return spot{place, Position{Path: place.Path, Line: place.Line}}
}

// present is the place with the path and the line that its code has now.
func (s spot) present() marker.Place {
	s.place.Path, s.place.Line = s.now.Path, s.now.Line
	return s.place
}

// mayBe reports whether a newly reported place may be this one, cited a little differently or after an edit.
func (s spot) mayBe(place marker.Place) bool {
	distance := max(s.now.Line-place.Line, place.Line-s.now.Line)
	isNear := s.now.Path == place.Path && (distance <= 10 || s.now.Line == 0 || place.Line == 0)
	return isNear || s.now.Changed && place.Quote != "" && place.Quote == s.place.Quote
}

// hasSeveralPlacesWith reports whether the finding and a new report of it have more than one place between them.
func (t Tracked) hasSeveralPlacesWith(f Finding) bool {
	isElsewhere := !t.Adopted && !t.Now.Absent && !t.spots()[0].mayBe(f.Place)
	return !f.InSummary() && (len(t.Also)+len(f.Also) > 0 || isElsewhere)
}

func (t Tracked) spots() []spot {
	spots := []spot{{t.Place, t.Now}}
	for i, place := range t.Also {
		spots = append(spots, spot{place, t.AlsoNow[i]})
	}
	return spots
}

// on gives the finding these places instead of its own.
func (t Tracked) on(spots ...spot) Tracked {
	t.Place, t.Now, t.Also, t.AlsoNow = spots[0].place, spots[0].now, nil, nil
	for _, other := range spots[1:] {
		t.Also, t.AlsoNow = append(t.Also, other.place), append(t.AlsoNow, other.now)
	}
	return t
}

// PresentPlaces lists where the finding's code is now, without the other places whose code has gone.
func (t Tracked) PresentPlaces() (places []marker.Place) {
	for i, s := range t.spots() {
		if i == 0 || !s.now.Absent {
			places = append(places, s.present())
		}
	}
	return places
}

// WithStandingPlaceFirst puts the places whose code is as it was first, and those whose code has gone last. So a fix
// in one place does not pass for a fix of the finding.
func (t Tracked) WithStandingPlaceFirst() Tracked {
	rank := func(s spot) int {
		switch {
		case s.now.Absent:
			return 2
		case s.now.Changed:
			return 1
		}
		return 0
	}
	spots := t.spots()
	slices.SortStableFunc(spots, func(a, b spot) int { return rank(a) - rank(b) })
	if !samePlace(spots[0].place, t.Place) {
		t.Applicable, t.EndOffset = false, 1 // They were those of the place that was first.
	}
	return t.on(spots...)
}

// isGone reports whether the code of every place has left the pull request, as far as a review has read it.
func (t Tracked) isGone(report Report) bool {
	mayBeThere := func(s spot) bool { return !s.now.Absent || report.Unread[s.now.Path] }
	return !report.Failed && !slices.ContainsFunc(t.spots(), mayBeThere)
}

// reportedAt adds the places of a new report, and says whether that changes any. A place that was not named again
// stays while its code is there.
func (t Tracked) reportedAt(places []marker.Place) (_ Tracked, changed bool) {
	spots := slices.DeleteFunc(t.spots(), func(s spot) bool { return s.now.Absent })
	changed = len(spots) != len(t.spots())
	for _, place := range places {
		standsThere := func(s spot) bool { return !s.now.Changed && overlap(s.present(), place) }
		wasNear := func(s spot) bool { return (s.now.Changed || s.place.Code == "") && s.mayBe(place) }
		if slices.ContainsFunc(spots, standsThere) {
			continue
		}
		if at := slices.IndexFunc(spots, wasNear); at >= 0 {
			spots[at], changed = unmoved(place), true
		} else if len(spots) < maxPlaces {
			spots, changed = append(spots, unmoved(place)), true
		}
	}
	for i, s := range spots {
		changed = changed || s.now.Path != s.place.Path
		spots[i].place = s.present()
	}
	if !changed {
		return t, false
	}
	return t.on(spots...).WithStandingPlaceFirst(), true
}
