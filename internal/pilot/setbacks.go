package pilot

import (
	"maps"
	"slices"
	"sync"
)

// setbacks holds the items that met a fault not known to be their own, since an item last got through.
// It is safe for concurrent use.
type setbacks struct {
	mu    sync.Mutex
	items map[int]bool
}

// add reports whether another item has been set back too.
func (s *setbacks) add(id int) (notAlone bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.items == nil {
		s.items = map[int]bool{}
	}
	s.items[id] = true
	return len(s.items) > 1
}

// keepOnly forgets the items that are not listed.
func (s *setbacks) keepOnly(ids []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.items, func(id int, _ bool) bool { return !slices.Contains(ids, id) })
}

func (s *setbacks) clear() { s.keepOnly(nil) }

func (s *setbacks) exist() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.items) > 0
}
