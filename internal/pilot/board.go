package pilot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/safetext"
)

// The status tags do not follow pilot_tag.
const (
	tagInProgress = "pilot-in-progress"
	tagDone       = "pilot-done"
	tagFailed     = "pilot-failed"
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

func (w *Worker) readProcess(ctx context.Context) error {
	if time.Since(w.process.read) < time.Hour {
		return nil
	}
	types, err := w.Service.WorkItemTypes(ctx)
	if err != nil {
		return err
	}
	settings := w.Settings.WorkItems
	wanted := settings.Types
	if len(wanted) == 0 {
		wanted = []string{"Bug", "Task", "User Story", "Product Backlog Item", "Issue", "Requirement"}
	}
	names, taken, closed := slices.Sorted(maps.Keys(types)), map[string][]string{}, map[string][]string{}
	for _, name := range names {
		for _, state := range types[name] {
			// CMMI counts its Resolved state as in progress.
			open := (state.Category == "Proposed" || state.Category == "InProgress") && !strings.EqualFold(state.Name, "Resolved")
			if containsFold(wanted, name) && (len(settings.States) == 0 && open || containsFold(settings.States, state.Name)) {
				taken[name] = append(taken[name], state.Name)
			} else if !open {
				closed[name] = append(closed[name], state.Name)
			}
		}
	}
	if len(taken) == 0 {
		return fmt.Errorf("no work item type of %s fits work_item_types %q and states %q: its types are %s", w.Service.Project, wanted, settings.States, strings.Join(names, ", "))
	}
	for _, name := range settings.Types {
		if !containsFold(names, name) {
			w.Host.Warn(fmt.Errorf("%s has no work item type %q: check work_item_types", w.Service.Project, name))
		}
	}
	w.process = process{settings.Tag, taken, closed, time.Now()}
	return nil
}

func hasTag(tag string) string { return "[System.Tags] CONTAINS " + safetext.WIQL(tag) }

func (w *Worker) waitingCondition() string {
	var kinds []string
	for _, name := range slices.Sorted(maps.Keys(w.process.states)) {
		var states []string
		for _, state := range w.process.states[name] {
			states = append(states, safetext.WIQL(state))
		}
		kinds = append(kinds, "([System.WorkItemType] = "+safetext.WIQL(name)+" AND [System.State] IN ("+strings.Join(states, ", ")+"))")
	}
	condition := hasTag(w.Settings.WorkItems.Tag) + " AND (" + strings.Join(kinds, " OR ") + ")"
	for _, tag := range []string{tagDone, tagFailed} {
		condition += " AND [System.Tags] NOT CONTAINS " + safetext.WIQL(tag)
	}
	if area := w.Settings.WorkItems.AreaPath; area != "" {
		condition += " AND [System.AreaPath] UNDER " + safetext.WIQL(strings.Trim(strings.ReplaceAll(area, "/", `\`), `\`))
	}
	return condition
}

// waits checks the item itself, which may have changed since the query.
func (w *Worker) waits(item azdo.WorkItem) bool {
	return item.Tags.Has(w.Settings.WorkItems.Tag) && !slices.ContainsFunc([]string{tagInProgress, tagDone, tagFailed}, item.Tags.Has) &&
		containsFold(w.process.states[item.Type], item.State)
}

// board is the items that concern a pass.
type board struct {
	claimed []azdo.WorkItem
	// waiting is oldest first. Only the items in read have been read yet.
	waiting []int
	read    map[int]azdo.WorkItem
}

// readBoard takes two requests, or one for an empty board.
func (w *Worker) readBoard(ctx context.Context) (board, error) {
	if err := w.readProcess(ctx); err != nil {
		return board{}, err
	}
	only := ""
	if id := w.Settings.WorkItems.ID; id != 0 {
		only = fmt.Sprintf("[System.Id] = %d AND ", id)
	}
	ids, err := w.Service.Query(ctx, only+"("+hasTag(tagInProgress)+" OR ("+w.waitingCondition()+"))")
	first := ids
	if err == nil && len(ids) > batchSize {
		first, err = w.Service.Query(ctx, hasTag(tagInProgress))
	}
	b := board{waiting: ids, read: map[int]azdo.WorkItem{}}
	if err == nil {
		err = b.load(ctx, w.Service, first)
	}
	for _, id := range first {
		if item := b.read[id]; item.Tags.Has(tagInProgress) {
			b.claimed = append(b.claimed, item)
		}
	}
	return b, err
}

func (b board) load(ctx context.Context, service *azdo.Client, ids []int) error {
	items, err := service.WorkItems(ctx, ids)
	for _, id := range ids {
		b.read[id] = azdo.WorkItem{}
	}
	for _, item := range items {
		b.read[item.ID] = item
	}
	return err
}

// item reads the waiting item at a position, and with it the next batch.
func (b board) item(ctx context.Context, service *azdo.Client, position int) (item azdo.WorkItem, err error) {
	if _, known := b.read[b.waiting[position]]; !known {
		err = b.load(ctx, service, b.waiting[position:min(len(b.waiting), position+batchSize)])
	}
	return b.read[b.waiting[position]], err
}
