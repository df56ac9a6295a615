package request

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/prreview"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

// outcome is what the model asked for beside the request's own reply.
type outcome struct {
	Threads
	change edit.Change
}

// act comes before the request's own reply, so that the next run finishes whatever this one could not.
func (o outcome) act(ctx context.Context) (err error) {
	if len(o.change.Threads) > 0 {
		// Auto-complete may have been set while the model worked.
		if o.PullRequest, err = o.Repo.Client.GetPullRequest(ctx, o.PullRequest.ID); err != nil {
			return err
		}
	}
	for _, reply := range o.change.Threads {
		if replyErr := o.address(ctx, reply); azdo.Status(replyErr) != http.StatusNotFound {
			err = errors.Join(err, replyErr)
		}
	}
	if o.change.Description != "" {
		err = errors.Join(err, prreview.SaveDescription(ctx, o.Repo, o.PullRequest, o.change.Description))
	}
	return err
}

// address replies in a thread that a request has dealt with, once, and resolves it if that is settled.
func (o outcome) address(ctx context.Context, reply edit.ThreadReply) error {
	ref := azdo.ThreadRef{PullRequest: o.PullRequest.ID, Thread: reply.ID}
	thread, ours, err := o.addressedIn(ctx, ref)
	if err != nil || len(thread.Comments) == 0 {
		return err
	}
	if len(ours) == 0 {
		settles := reply.Done && o.change.Commit != "" && o.mayResolve(ctx, thread, reply.Seen)
		m := marker.Marker{Addressed: &marker.Addressed{For: o.change.Origin, Closes: settles, Closing: settles}}
		text := o.Repo.Log.Secrets.Mask(o.addressedText(reply))
		posted, err := o.Repo.Client.Reply(ctx, ref, thread.Comments[0].ID, m.Stamp(text))
		if err != nil {
			return err
		}
		if thread, ours, err = o.addressedIn(ctx, ref); err != nil || len(ours) == 0 {
			return err
		} else if ours[0].ID != posted.ID {
			return o.Repo.Client.DeleteComment(ctx, ref, posted.ID) // Another run replied at the same moment.
		}
	}
	return o.resolve(ctx, thread, ours[0])
}

func (o outcome) addressedText(reply edit.ThreadReply) string {
	text := safetext.Comment(reply.Reply)
	if o.change.Commit == "" || !reply.Done {
		return text
	}
	return fmt.Sprintf("%s\n\nSee commit [%.8s](%s/commit/%[2]s).", text, o.change.Commit, o.PullRequest.Repository.URL)
}

// addressedIn reads a thread, and picks our replies there for this request.
func (o outcome) addressedIn(ctx context.Context, ref azdo.ThreadRef) (azdo.Thread, []trust.Comment, error) {
	thread, err := o.Repo.Client.GetThread(ctx, ref)
	if err != nil {
		return thread, nil, err
	}
	comments, err := o.Repo.Trust.Read(ctx, thread)
	return thread, slices.DeleteFunc(comments, func(c trust.Comment) bool {
		return c.Marker == nil || c.Marker.Addressed == nil || c.Marker.Addressed.For != o.change.Origin
	}), err
}

// mayResolve leaves a finding to the reviewer's evidence. Under auto-complete, to resolve a person's thread could
// merge a change that the person has not seen. Nor may a later comment, or a waiting request, be closed away.
func (o outcome) mayResolve(ctx context.Context, thread azdo.Thread, seen int) bool {

	hasNews := thread.Comments[len(thread.Comments)-1].ID > seen
	if !isPersons(thread) || !thread.Status.Open() || o.PullRequest.AutoCompletes || hasNews {
		return false
	}
	exchanges, err := o.exchanges(ctx, thread)
	return err == nil && allAnswered(exchanges)
}

// resolve takes the two last of the three steps in which a thread is closed, as finish does.
func (o outcome) resolve(ctx context.Context, thread azdo.Thread, reply trust.Comment) error {
	if !reply.Marker.Addressed.Closing {
		return nil
	} else if own, err := o.Repo.Trust.IsSelf(ctx, reply.Author); !own {
		return err
	}
	if o.mayResolve(ctx, thread, reply.ID) {
		if err := o.Repo.Client.SetThreadStatus(ctx, o.ref(thread), azdo.ThreadFixed); err != nil {
			return err
		}
	}
	reply.Marker.Addressed.Closing = false
	return o.Repo.Client.EditComment(ctx, o.ref(thread), reply.ID, reply.Marker.Stamp(reply.Text))
}
