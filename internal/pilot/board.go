package pilot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/safetext"
)

// The status tags do not follow pilot_tag.
const (
	tagInProgress = "pilot-in-progress"
	tagDone       = "pilot-done"
	tagFailed     = "pilot-failed"
	tagWaiting    = "pilot-waiting"
)

// batchSize is how many items the service returns at once.
const batchSize = 200

// process is what the project's template makes of the settings. It is read once an hour.
type process struct {
	tag string
	// states lists, by type, the states in which an item is taken, and closed those in which work on it stops.
	states, closed map[string][]string
	read           time.Time
}

func containsFold(list []string, name string) bool {
	return slices.ContainsFunc(list, func(entry string) bool { return strings.EqualFold(entry, name) })
}

// boardReader reads the items that concern a pass.
type boardReader struct {
	client   *azdo.Client
	settings config.WorkItems
	log      *host.Host
	process  process
}

func (r *boardReader) readProcess(ctx context.Context) error {
	if time.Since(r.process.read) < time.Hour {
		return nil
	}
	types, err := r.client.WorkItemTypes(ctx)
	if err != nil {
		return err
	}
	settings := r.settings
	wanted := settings.Types
	if len(wanted) == 0 {
		wanted = []string{"Bug", "Task", "User Story", "Product Backlog Item", "Issue", "Requirement"}
	}
	names, taken, closed := slices.Sorted(maps.Keys(types)), map[string][]string{}, map[string][]string{}
	for _, name := range names {
		for _, state := range types[name] {
			// CMMI counts its Resolved state as in progress.
			open := (state.Category == "Proposed" || state.Category == "InProgress") &&
				!strings.EqualFold(state.Name, "Resolved")
			chosen := len(settings.States) == 0 && open || containsFold(settings.States, state.Name)
			// An item that we have moved and then released must be found again.
			chosen = chosen || strings.EqualFold(state.Name, settings.StartState)
			if containsFold(wanted, name) && chosen {
				taken[name] = append(taken[name], state.Name)
			} else if !open {
				closed[name] = append(closed[name], state.Name)
			}
		}
	}
	if len(taken) == 0 {
		return fmt.Errorf("no work item type of %s fits work_item_types %q and states %q: its types are %s",
			r.client.Project, wanted, settings.States, strings.Join(names, ", "))
	}
	for _, name := range settings.Types {
		if !containsFold(names, name) {
			r.log.Warn(fmt.Errorf("%s has no work item type %q: check work_item_types", r.client.Project, name))
		}
	}
	r.process = process{settings.Tag, taken, closed, time.Now()}
	return nil
}

func hasTag(tag string) string { return "[System.Tags] CONTAINS " + safetext.WIQL(tag) }

func (r *boardReader) waitingCondition() string {
	var kinds []string
	for _, name := range slices.Sorted(maps.Keys(r.process.states)) {
		var states []string
		for _, state := range r.process.states[name] {
			states = append(states, safetext.WIQL(state))
		}
		kinds = append(kinds,
			"([System.WorkItemType] = "+safetext.WIQL(name)+" AND [System.State] IN ("+strings.Join(states, ", ")+"))")
	}
	condition := hasTag(r.settings.Tag) + " AND (" + strings.Join(kinds, " OR ") + ")"
	for _, tag := range []string{tagDone, tagFailed} {
		condition += " AND [System.Tags] NOT CONTAINS " + safetext.WIQL(tag)
	}
	if area := r.settings.AreaPath; area != "" {
		condition += " AND [System.AreaPath] UNDER " + safetext.WIQL(strings.Trim(strings.ReplaceAll(area, "/", `\`), `\`))
	}
	return condition
}

// waits checks the item itself, which may have changed since the query.
func (p process) waits(item azdo.WorkItem) bool {
	return p.isAskedFor(item) && !item.Tags.Has(tagWaiting)
}

// isAskedFor is also true for an item whose question has no answer yet.
func (p process) isAskedFor(item azdo.WorkItem) bool {
	hasStatus := slices.ContainsFunc([]string{tagInProgress, tagDone, tagFailed}, item.Tags.Has)
	return item.Tags.Has(p.tag) && !hasStatus && containsFold(p.states[item.Type], item.State)
}

// board is the items that concern a pass.
type board struct {
	// process is a copy, since passes read it anew while the work on an item goes on.
	process process
	claimed []azdo.WorkItem
	// waiting is oldest first. Only the ones in items have been read yet.
	waiting []int
	items   map[int]azdo.WorkItem
}

// read takes two requests, or one for an empty board.
func (r *boardReader) read(ctx context.Context) (board, error) {
	if err := r.readProcess(ctx); err != nil {
		return board{}, err
	}
	only := ""
	if id := r.settings.ID; id != 0 {
		only = fmt.Sprintf("[System.Id] = %d AND ", id)
	}
	ids, err := r.client.Query(ctx, only+"("+hasTag(tagInProgress)+" OR ("+r.waitingCondition()+"))")
	first := ids
	if err == nil && len(ids) > batchSize {
		first, err = r.client.Query(ctx, hasTag(tagInProgress))
	}
	b := board{process: r.process, waiting: ids, items: map[int]azdo.WorkItem{}}
	if err == nil {
		err = b.load(ctx, r.client, first)
	}
	for _, id := range first {
		if item := b.items[id]; item.Tags.Has(tagInProgress) {
			b.claimed = append(b.claimed, item)
		}
	}
	return b, err
}

func (b board) load(ctx context.Context, client *azdo.Client, ids []int) error {
	items, err := client.WorkItems(ctx, ids)
	for _, id := range ids {
		b.items[id] = azdo.WorkItem{}
	}
	for _, item := range items {
		b.items[item.ID] = item
	}
	return err
}

// item reads the waiting item at a position, and with it the next batch.
func (b board) item(ctx context.Context, client *azdo.Client, position int) (item azdo.WorkItem, err error) {
	if _, known := b.items[b.waiting[position]]; !known {
		err = b.load(ctx, client, b.waiting[position:min(len(b.waiting), position+batchSize)])
	}
	return b.items[b.waiting[position]], err
}
