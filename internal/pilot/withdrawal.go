package pilot

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"adoagent/internal/azdo"
)

var errWithdrawn = errors.New("the item was withdrawn")

// withdrawal says why a claimed item is no longer asked for, or is nil. A move between open states is
// none, even out of the chosen ones: people do that to show that work has begun.
func (p process) withdrawal(item azdo.WorkItem) error {
	switch {
	case !item.Tags.Has(p.tag):
		return fmt.Errorf("%w: the tag %s was taken off", errWithdrawn, p.tag)
	case containsFold(p.closed[item.Type], item.State):
		return fmt.Errorf("%w: its state is %s", errWithdrawn, item.State)
	case item.Tags.Has(tagDone), item.Tags.Has(tagFailed):
		return fmt.Errorf("%w: someone tagged it %s or %s", errWithdrawn, tagDone, tagFailed)
	}
	return nil
}

// confirm reads an item again before a step that others will see. It is nil if the item is still the
// owner's, and still asked for.
func (p process) confirm(ctx context.Context, client *azdo.Client, id int, owner string) error {
	item, err := client.GetWorkItem(ctx, id)
	switch {
	case azdo.Status(err) == http.StatusNotFound:
		return fmt.Errorf("%w: the item was deleted, or moved out of reach", errClaimLost)
	case err != nil:
		return err
	case !holds(owner, item):
		return errClaimLost
	}
	return p.withdrawal(item)
}
