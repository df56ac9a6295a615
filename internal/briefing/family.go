package briefing

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
)

// maxItems is for the linked work items. Each may bring a parent.
const maxItems = 10

// family is some work items and their parents, as the service has them and before anyone's word is judged.
type family struct {
	items, parents []storedItem
	problems       part
}

// storedItem is a work item with what tells who wrote it.
type storedItem struct {
	azdo.WorkItem
	updates                 []azdo.ItemUpdate
	comments                []azdo.ItemComment
	updatesErr, commentsErr error
}

// linkedItems reads the pull request's work items, once.
func (b *Briefer) linkedItems(ctx context.Context) family {
	return b.linked.get(func() (f family) {
		if b.pr.ID == 0 {
			return f
		}
		ctx, cancel := withTimeLimit(ctx, b.timeLimit)
		defer cancel()
		ids, err := b.repo.Client.LinkedItemIDs(ctx, b.pr.ID)
		f.problems.failed("The linked work items", err)
		if len(ids) > maxItems {
			f.problems.lack("%d linked work items are left out, past the limit of %d.", len(ids)-maxItems, maxItems)
			ids = ids[:maxItems]
		}
		if len(ids) == 0 {
			return f
		}
		var fields []azdo.LongField
		var reads sync.WaitGroup
		reads.Go(func() { fields, err = b.repo.Client.LongFields(ctx) })
		items := f.readItems(ctx, b.repo.Client, ids)
		reads.Wait()
		f.problems.failed("The work items' custom fields", err)
		f.read(ctx, b.repo.Client, items, fields)
		return f
	})
}

// read adds the items with their histories, and their parents with theirs.
func (f *family) read(ctx context.Context, client *azdo.Client, items []azdo.WorkItem, fields []azdo.LongField) {
	var parentIDs []int
	for _, item := range items {
		id := parentOf(item)
		isKnown := slices.ContainsFunc(items, func(other azdo.WorkItem) bool { return other.ID == id })
		if id != 0 && !isKnown && !slices.Contains(parentIDs, id) {
			parentIDs = append(parentIDs, id)
		}
	}
	withHistory := func(item azdo.WorkItem) storedItem {
		item.LongFields = fields
		stored := storedItem{WorkItem: item}
		var reads sync.WaitGroup
		reads.Go(func() { stored.updates, stored.updatesErr = client.ItemUpdates(ctx, item.ID) })
		stored.comments, stored.commentsErr = client.ItemComments(ctx, item.ID)
		reads.Wait()
		return stored
	}
	var reads sync.WaitGroup
	reads.Go(func() { f.items = parallel.Map(concurrentReads, items, withHistory) })
	f.parents = parallel.Map(concurrentReads, f.readItems(ctx, client, parentIDs), withHistory)
	reads.Wait()
}

// readItems names the items that the service passes over in silence.
func (f *family) readItems(ctx context.Context, client *azdo.Client, ids []int) []azdo.WorkItem {
	items, err := client.WorkItems(ctx, ids)
	for _, id := range ids {
		f.problems.failed(fmt.Sprint("Work item ", id), err)
		if err == nil && !slices.ContainsFunc(items, func(item azdo.WorkItem) bool { return item.ID == id }) {
			f.problems.lack("Work item %d is deleted, or may not be read.", id)
		}
	}
	return items
}

// parentOf is zero for an item that has none.
func parentOf(item azdo.WorkItem) int {
	for _, link := range item.Links {
		if id := link.Parent(); id != 0 {
			return id
		}
	}
	return 0
}
