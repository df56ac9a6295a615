package briefing

import (
	"context"
	"fmt"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

// maxItemText is in bytes, for a work item's fields.
const maxItemText = 200_000

// trustedItem is a work item as it stood when the work was asked for, with the later edits of people who may ask. Its
// ID is zero if it is left out.
type trustedItem struct {
	azdo.WorkItem
	discussion string
	// parent is zero unless the item has one that counts.
	parent   int
	problems part
}

// workItems gives the linked work items and their parents, and lists the pictures in them.
func (b *Briefer) workItems(ctx context.Context, o Occasion) (p part, pictures []pictureRef) {
	ctx, cancel := withTimeLimit(ctx, b.timeLimit)
	defer cancel()
	var own family
	if o.Item.ID != 0 {
		own.read(ctx, b.repo.Client, []azdo.WorkItem{o.Item}, o.Item.LongFields)
	}
	linked := b.linkedItems(ctx)
	p = joined(own.problems, linked.problems)

	judge := func(stored storedItem) trustedItem { return b.judge(ctx, o, stored) }
	items := parallel.Map(concurrentReads, slices.Concat(own.items, linked.items), judge)
	parents := slices.DeleteFunc(slices.Concat(own.parents, linked.parents), func(parent storedItem) bool {
		return !slices.ContainsFunc(items, func(item trustedItem) bool { return item.parent == parent.ID })
	})
	var sections []section
	var given []int
	for _, item := range append(items, parallel.Map(concurrentReads, parents, judge)...) {
		if p = joined(p, item.problems); item.ID == 0 || slices.Contains(given, item.ID) {
			continue
		}
		given, pictures = append(given, item.ID), append(pictures, item.pictures()...)
		if item.ID != o.Item.ID {
			sections = append(sections, section{fmt.Sprintf(`work_item id="%d"`, item.ID), item.render()})
		}
	}
	about := "the work items that the pull request is linked to, and their parents."
	if b.pr.ID == 0 {
		about = "the parent of the work item in the request. It is background, and not itself to be implemented."
	}
	p.add("work-items.md", about, sections...)
	return p, pictures
}

// judge leaves an item out where it cannot tell who wrote it.
func (b *Briefer) judge(ctx context.Context, o Occasion, stored storedItem) (t trustedItem) {
	policy, name := b.repo.Trust, fmt.Sprint("work item ", stored.ID)
	seen := trust.RevisionAt(stored.updates, o.Asked)
	t.problems.failed("The history of "+name, stored.updatesErr)
	if stored.ID == o.Item.ID {
		t.WorkItem = o.Item
	} else if stored.updatesErr == nil {
		item, err := b.trustedText(ctx, stored, seen)
		t.problems.failed("The text of "+name, err)
		if t.WorkItem = item; err == nil && item.ID == 0 {
			t.problems.lack("The text of %s is left out, since someone who may not ask added it after the request.", name)
		}
	}
	if t.ID == 0 {
		return t
	}

	err := stored.commentsErr
	if err == nil {
		t.discussion, err = policy.Discussion(ctx, stored.comments, o.Asked)
	}
	t.problems.failed("The discussion of "+name, err)

	if parent := parentOf(stored.WorkItem); parent != 0 && stored.updatesErr == nil {
		counts, err := policy.LinkCounts(ctx, stored.updates, seen, func(l azdo.Link) bool { return l.Parent() == parent })
		t.problems.failed("The parent of "+name, err)
		if counts {
			t.parent = parent
		} else if err == nil {
			t.problems.lack("The parent of %s is left out, since someone who may not ask set it after the item's last "+
				"revision before the request.", name)
		}
	}
	return t
}

// trustedText is zero for an item that someone who may not ask has created or linked since the revision seen.
func (b *Briefer) trustedText(ctx context.Context, stored storedItem, seen int) (azdo.WorkItem, error) {
	isOurs := func(link azdo.Link) bool { return b.pr.ID != 0 && link.PullRequest() == b.pr.ID }
	if counts, err := b.repo.Trust.LinkCounts(ctx, stored.updates, seen, isOurs); !counts {
		return azdo.WorkItem{}, err
	}
	item, err := b.repo.Trust.ItemText(ctx, stored.WorkItem, stored.updates, seen)
	if err != nil || item.Title == "" {
		return azdo.WorkItem{}, err
	}
	return item, nil
}

func (t trustedItem) render() string {
	text := safetext.Head(t.Markdown(), maxItemText)
	if t.parent != 0 {
		text += fmt.Sprintf("\n## Parent\n\nWork item %d\n", t.parent)
	}
	if t.discussion != "" {
		text += "\n## Discussion\n\n" + t.discussion
	}
	return text
}

// pictures lists those in the item's fields, its attached ones, and those in its discussion.
func (t trustedItem) pictures() []pictureRef {
	source := fmt.Sprint("work item ", t.ID)
	refs := picturesIn(t.Markdown(), source)
	for _, link := range t.Links {
		if link.Kind == azdo.AttachedFile && NamesPicture(link.Name) {
			refs = append(refs, pictureRef{address: link.URL, name: link.Name, source: source})
		}
	}
	return append(refs, picturesIn(t.discussion, source)...)
}
