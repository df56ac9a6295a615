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

// actOnOutcome does what the model asked for beside the request's own reply. That reply comes last, so that the next
// run finishes whatever this one could not.
func (t Threads) actOnOutcome(ctx context.Context, change edit.Change) (err error) {
	if len(change.Threads) > 0 {
		// Auto-complete may have been set while the model worked.
		if t.PullRequest, err = t.Repo.Client.GetPullRequest(ctx, t.PullRequest.ID); err != nil {
			return err
		}
	}
	for _, reply := range change.Threads {
		if replyErr := t.address(ctx, change, reply); azdo.Status(replyErr) != http.StatusNotFound {
			err = errors.Join(err, replyErr)
		}
	}
	if change.Description != "" {
		err = errors.Join(err, prreview.SaveDescription(ctx, t.Repo, t.PullRequest, change.Description))
	}
	return err
}

// address replies in a thread that a request has dealt with, once, and resolves it if that is settled.
func (t Threads) address(ctx context.Context, change edit.Change, reply edit.ThreadReply) error {
	ref := azdo.ThreadRef{PullRequest: t.PullRequest.ID, Thread: reply.ID}
	thread, ours, err := t.addressedIn(ctx, ref, change.Origin)
	if err != nil || len(thread.Comments) == 0 {
		return err
	}
	if len(ours) == 0 {
		settles := reply.Done && change.Commit != "" && t.mayResolve(ctx, thread, reply.Seen)
		m := marker.Marker{Addressed: &marker.Addressed{For: change.Origin, Closes: settles, Closing: settles}}
		text := t.Repo.Log.Secrets.Mask(t.addressedText(change, reply))
		posted, err := t.Repo.Client.Reply(ctx, ref, thread.Comments[0].ID, m.Stamp(text))
		if err != nil {
			return err
		}
		if thread, ours, err = t.addressedIn(ctx, ref, change.Origin); err != nil || len(ours) == 0 {
			return err
		} else if ours[0].ID != posted.ID {
			return t.Repo.Client.DeleteComment(ctx, ref, posted.ID) // Another run replied at the same moment.
		}
	}
	return t.resolve(ctx, thread, ours[0])
}

func (t Threads) addressedText(change edit.Change, reply edit.ThreadReply) string {
	text := safetext.Comment(reply.Reply)
	if change.Commit == "" || !reply.Done {
		return text
	}
	return fmt.Sprintf("%s\n\nSee commit [%.8s](%s/commit/%[2]s).", text, change.Commit, t.PullRequest.Repository.URL)
}

// addressedIn reads a thread, and picks our replies there for one request.
func (t Threads) addressedIn(
	ctx context.Context, ref azdo.ThreadRef, origin marker.Origin,
) (azdo.Thread, []trust.Comment, error) {
	thread, err := t.Repo.Client.GetThread(ctx, ref)
	if err != nil {
		return thread, nil, err
	}
	comments, err := t.Repo.Trust.Read(ctx, thread)
	return thread, slices.DeleteFunc(comments, func(c trust.Comment) bool {
		return c.Marker == nil || c.Marker.Addressed == nil || c.Marker.Addressed.For != origin
	}), err
}

// mayResolve leaves a finding to the reviewer's evidence. Under auto-complete, to resolve a person's thread could
// merge a change that the person has not seen. Nor may a later comment, or a waiting request, be closed away.
func (t Threads) mayResolve(ctx context.Context, thread azdo.Thread, seen int) bool {

	hasNews := thread.Comments[len(thread.Comments)-1].ID > seen
	if !isPersons(thread) || !thread.Status.Open() || t.PullRequest.AutoCompletes || hasNews {
		return false
	}
	exchanges, err := t.exchanges(ctx, thread)
	return err == nil && allAnswered(exchanges)
}

// resolve takes the two last of the three steps in which a thread is closed, as finish does.
func (t Threads) resolve(ctx context.Context, thread azdo.Thread, reply trust.Comment) error {
	if !reply.Marker.Addressed.Closing {
		return nil
	} else if own, err := t.Repo.Trust.IsSelf(ctx, reply.Author); !own {
		return err
	}
	if t.mayResolve(ctx, thread, reply.ID) {
		if err := t.Repo.Client.SetThreadStatus(ctx, t.ref(thread), azdo.ThreadFixed); err != nil {
			return err
		}
	}
	reply.Marker.Addressed.Closing = false
	return t.Repo.Client.EditComment(ctx, t.ref(thread), reply.ID, reply.Marker.Stamp(reply.Text))
}
