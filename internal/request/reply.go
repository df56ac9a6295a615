package request

import (
	"context"
	"errors"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

// reply answers a request, unless another run has, and closes the thread when nothing in it waits.
func (t Threads) reply(ctx context.Context, result Result) error {
	request := result.Request
	_, exchanges, err := t.reread(ctx, t.ref(request.Thread))
	if err != nil {
		return err
	}
	// A request that was deleted meanwhile still hears of its commit.
	before := find(exchanges, request.Comment.ID)
	text, reply := t.render(result, before.count(marker.Failed))
	if before.count(marker.Done) > 0 || slices.ContainsFunc(before.replies, sameAs(reply)) {
		return nil
	}
	var undone error
	if reply.Status == marker.Done {
		// What was refused would be refused again, so only an outage is left for the next run.
		if undone = (outcome{t, result.Change}).act(ctx); azdo.IsPassing(undone) || ctx.Err() != nil {
			return undone
		} else if undone != nil {
			text = edit.Paragraphs(text, "**Not all of this could be posted:**", safetext.Block("", t.cause(undone)))
		}
	}
	return errors.Join(undone, t.post(ctx, request, text, reply))
}

// post adds a reply to a request's thread.
func (t Threads) post(ctx context.Context, request Request, text string, reply marker.Reply) error {
	ref := t.ref(request.Thread)
	posted, err := t.Repo.Client.Reply(ctx, ref, request.Comment.ID, marker.Marker{Reply: &reply}.Stamp(text))
	if err != nil {
		return err
	}
	thread, exchanges, err := t.reread(ctx, ref)
	if err != nil {
		return err
	}
	// Of two runs that replied at the same moment, the later one takes its reply back.
	isEarlier := func(c trust.Comment) bool { return sameAs(reply)(c) && c.ID < posted.ID }
	if slices.ContainsFunc(find(exchanges, request.Comment.ID).replies, isEarlier) {
		return t.Repo.Client.DeleteComment(ctx, ref, posted.ID)
	}
	return t.finish(ctx, thread, exchanges)
}

// record notes why a comment has no reply, out of people's sight.
func (t Threads) record(ctx context.Context, request Request, why marker.Unanswered) error {
	name := marker.IgnoredProperty(request.Thread.ID, request.Comment.ID)
	return t.Repo.Client.SetProperty(ctx, t.PullRequest.ID, name, why.Value(request.Comment.Text))
}

func sameAs(reply marker.Reply) func(trust.Comment) bool {
	return func(other trust.Comment) bool {
		earlier := *other.Marker.Reply
		earlier.Closing, earlier.Withdraws = reply.Closing, reply.Withdraws
		return earlier == reply
	}
}

func (t Threads) reread(ctx context.Context, ref azdo.ThreadRef) (azdo.Thread, []exchange, error) {
	thread, err := t.Repo.Client.GetThread(ctx, ref)
	if err != nil {
		return thread, nil, err
	}
	exchanges, err := t.exchanges(ctx, thread)
	return thread, exchanges, err
}

// resume does what a run that died after its reply left undone.
func (t Threads) resume(ctx context.Context, thread azdo.Thread) error {
	thread, exchanges, err := t.reread(ctx, t.ref(thread))
	if err != nil {
		return err
	}
	return t.finish(ctx, thread, exchanges)
}

// finish closes a thread whose requests are answered, and notes in our replies that this was seen to.
func (t Threads) finish(ctx context.Context, thread azdo.Thread, exchanges []exchange) error {
	mayClose := thread.Status.Open() && allAnswered(exchanges)
	for _, reply := range closingReplies(exchanges) {
		// Only its author can edit a reply, and to close without that note would fight whoever reopens.
		if own, err := t.Repo.Trust.IsSelf(ctx, reply.Author); err != nil {
			return err
		} else if !own {
			continue
		}
		if reply.Marker.Reply.IsWithdrawal() {
			if err := t.finishWithdrawal(ctx, thread); err != nil {
				return err
			}
		} else if mayClose {
			if err := t.Repo.Client.SetThreadStatus(ctx, t.ref(thread), azdo.ThreadClosed); err != nil {
				return err
			}
			mayClose = false
		}
		reply.Marker.Reply.Closing = false
		if err := t.Repo.Client.EditComment(ctx, t.ref(thread), reply.ID, reply.Marker.Stamp(reply.Text)); err != nil {
			return err
		}
	}
	return nil
}
