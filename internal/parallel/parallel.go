// Package parallel does the same thing to many items, a few at a time.
package parallel

import (
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Map calls do for every item, at most limit at a time, and returns the results in the items' order.
func Map[Item, Result any](limit int, items []Item, do func(Item) Result) []Result {
	results := make([]Result, len(items))
	var group errgroup.Group
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error { results[i] = do(item); return nil })
	}
	_ = group.Wait() // No call returns an error.
	return results
}

// Each is Map for calls that can fail. One that does stops no other.
func Each[Item any](limit int, items []Item, do func(Item) error) error {
	return Distinct(Map(limit, items, do))
}

// Distinct joins the first few errors that differ, since calls that run together tend to fail alike.
func Distinct(errs []error) error {
	const most = 3
	var kept []error
	for _, err := range errs {
		isSame := func(other error) bool { return other.Error() == err.Error() }
		if err != nil && len(kept) < most && !slices.ContainsFunc(kept, isSame) {
			kept = append(kept, err)
		}
	}
	return errors.Join(kept...)
}
