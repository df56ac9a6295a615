package sim

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Push is a record of the pushes API.
type Push struct {
	ID      int
	By      Identity
	Date    time.Time
	Updates []RefUpdate
}

// RefUpdate is one ref's move. Forty zeros stand for a missing ref.
type RefUpdate struct {
	Name string `json:"name"`
	Old  string `json:"oldObjectId"`
	New  string `json:"newObjectId"`
}

// AddPushRecord records a push of a branch or full ref at a date, without
// touching the repository.
func (s *Server) AddPushRecord(who Identity, ref string, date time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recordPush(who, date.UTC(), RefUpdate{fullRef(ref), zeroID, strings.Repeat("1", len(zeroID))})
}

// Pushes returns the push records in the order they were made, those of
// refs/pull/N/merge included.
func (s *Server) Pushes() []Push {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pushes)
}

// The caller holds mu.
func (s *Server) recordPush(who Identity, date time.Time, updates ...RefUpdate) {
	s.pushes = append(s.pushes, Push{len(s.pushes) + 1, who, date, updates})
}

// absorbPush records how the refs moved, and brings the pull requests up to
// date. The caller holds refsMu.
func (s *Server) absorbPush(who Identity) error {
	refs, err := s.readRefs()
	if err != nil {
		return err
	}

	s.mu.Lock()
	either := maps.Clone(s.refs)
	maps.Copy(either, refs)
	var updates []RefUpdate
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if s.refs[name] != refs[name] {
			updates = append(updates, RefUpdate{name, cmp.Or(s.refs[name], zeroID), cmp.Or(refs[name], zeroID)})
		}
	}
	s.refs = refs
	if len(updates) > 0 {
		s.recordPush(who, s.now(), updates...)
	}
	pulls := slices.Clone(s.pulls)
	s.mu.Unlock()

	for _, p := range pulls {
		if err := s.remerge(p, who); err != nil {
			return err
		}
	}
	for _, p := range pulls {
		if f := s.autoComplete(p); f != nil {
			return f.asError()
		}
	}
	return nil
}

type pushJSON struct {
	PushID     int            `json:"pushId"`
	Date       time.Time      `json:"date"`
	PushedBy   identityJSON   `json:"pushedBy"`
	Repository repositoryJSON `json:"repository"`
	RefUpdates []RefUpdate    `json:"refUpdates,omitempty"`
}

func (s *Server) listPushes(c *call) (any, *fault) {
	var from, to time.Time
	for name, target := range map[string]*time.Time{"searchCriteria.fromDate": &from, "searchCriteria.toDate": &to} {
		if text := c.param(name); text != "" && target.UnmarshalText([]byte(text)) != nil {
			return nil, invalidf("The value '%s' is not valid for %s.", text, name)
		}
	}
	pusher, ref := c.param("searchCriteria.pusherId"), c.param("searchCriteria.refName")
	pushes := s.Pushes()
	slices.SortStableFunc(pushes, func(a, b Push) int { return b.Date.Compare(a.Date) })
	var found []pushJSON
	for _, p := range pushes {
		if p.Date.Before(from) || !to.IsZero() && p.Date.After(to) ||
			pusher != "" && !strings.EqualFold(pusher, p.By.ID) ||
			ref != "" && !slices.ContainsFunc(p.Updates, func(u RefUpdate) bool { return u.Name == ref }) {
			continue
		}
		entry := pushJSON{p.ID, p.Date, s.identityJSON(p.By), s.repositoryJSON(true), nil}
		if strings.EqualFold(c.param("searchCriteria.includeRefUpdates"), "true") {
			entry.RefUpdates = p.Updates
		}
		found = append(found, entry)
	}
	return pageOf(c, found, 100)
}
