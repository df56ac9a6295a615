package request

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/workspace"
)

// Threads reads and answers the requests of one pull request.
type Threads struct {
	Repo        workspace.Repository
	PullRequest azdo.PullRequest
	// CannotEdit is set in a step that only reviews. It leaves the requests for a change to another.
	CannotEdit bool
}

// Scan is what the threads ask of a run.
type Scan struct {
	// Requests are oldest first.
	Requests []Request
	// Unfinished threads have their reply from a run that died before it closed them.
	Unfinished []azdo.Thread
	// Problems name the threads that could not be judged.
	Problems []error
}

// Empty reports whether the threads ask nothing.
func (s Scan) Empty() bool { return len(s.Requests)+len(s.Unfinished)+len(s.Problems) == 0 }

// HasWork reports whether a request is to be carried out.
func (s Scan) HasWork() bool {
	return slices.ContainsFunc(s.Requests, func(r Request) bool { return r.Refusal == nil })
}

// HasEdits reports whether one of those may change the branch.
func (s Scan) HasEdits() bool {
	return slices.ContainsFunc(s.Requests, func(r Request) bool { return r.Refusal == nil && r.Kind.Edits })
}

func (t Threads) ref(thread azdo.Thread) azdo.ThreadRef {
	return azdo.ThreadRef{PullRequest: t.PullRequest.ID, Thread: thread.ID}
}

// dryRunOn is the commit that a dry run is on. It is empty in any other run.
func (t Threads) dryRunOn() string {
	if !t.Repo.Settings.Agent.DryRun {
		return ""
	}
	return t.PullRequest.SourceCommit
}

// exchanges asks the service nothing about a thread that cannot hold a request.
func (t Threads) exchanges(ctx context.Context, thread azdo.Thread) ([]exchange, error) {
	isRequest := func(c azdo.Comment) bool { _, is := command.Parse(c.Text); return is }
	mayBeFixed := len(thread.Comments) > 1 && isFinding(thread)
	if !mayBeFixed && !slices.ContainsFunc(thread.Comments, isRequest) {
		return nil, nil
	}
	comments, err := t.Repo.Trust.Read(ctx, thread)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t.ref(thread), err)
	}
	return exchangesIn(thread, comments), nil
}

// Scan finds the requests that wait. It writes nothing.
func (t Threads) Scan(ctx context.Context, threads []azdo.Thread) (scan Scan) {
	for _, thread := range threads {
		exchanges, err := t.exchanges(ctx, thread)
		if err != nil && takesRequests(thread) {
			scan.Problems = append(scan.Problems, err)
		}
		if len(closingReplies(exchanges)) > 0 && !t.Repo.Settings.Agent.DryRun {
			scan.Unfinished = append(scan.Unfinished, thread)
		}
		for _, e := range exchanges {
			request := Request{Kind: kindOf(e.text), Thread: thread, Comment: e.comment, Text: e.text}
			if !e.waits(t.dryRunOn()) || request.Kind.Edits && t.CannotEdit {
				continue
			}
			request.Unchecked, request.Refusal = t.judge(ctx, request)
			if request.Refusal == nil || !e.hasHeard(request.Unchecked) {
				scan.Requests = append(scan.Requests, request)
			} else if request.Unchecked {
				scan.Problems = append(scan.Problems, request.Refusal)
			}
		}
	}
	slices.SortStableFunc(scan.Requests, func(a, b Request) int {
		return cmp.Or(a.Comment.Published.Compare(b.Comment.Published), a.Thread.ID-b.Thread.ID)
	})
	return scan
}

// judge says why a request is refused, if it is.
func (t Threads) judge(ctx context.Context, request Request) (unchecked bool, refusal error) {
	if t.PullRequest.FromFork && request.Kind.Edits {
		return false, errors.New("this pull request comes from a fork, which the agent cannot push to: " +
			"ask again on a branch of this repository")
	}
	switch allowed, err := t.Repo.Trust.MayAsk(ctx, request.Comment.Author); {
	case err != nil:
		return true, fmt.Errorf("it could not be checked whether its author may ask (%w). "+
			"The next run checks again; people in `allowedUsers` need no check", err)
	case !allowed:
		return false, errors.New("the agent obeys people who have pushed a branch of this repository in the last year, " +
			"and those in `allowedUsers`. Ask one of them to repeat the request, or to add you to `allowedUsers`")
	case request.Text == "":
		return false, errors.New("it does not say what to do: write the request after `AI:`")
	}
	return false, nil
}

// refresh reads a request again just before its turn, since it may have been edited, withdrawn or answered by another
// run while earlier ones were carried out.
func (t Threads) refresh(ctx context.Context, request Request) (_ Request, stillWaits bool, _ error) {
	thread, err := t.Repo.Client.GetThread(ctx, t.ref(request.Thread))
	if err != nil {
		return request, false, err
	}
	if request.Auto {
		exchanges, err := t.exchanges(ctx, thread)
		return request, err == nil && len(exchanges) == 0 && (takesRequests(thread) || request.OnlyIfLanded), err
	}
	scan := t.Scan(ctx, []azdo.Thread{thread})
	for _, now := range scan.Requests {
		if now.Comment.ID == request.Comment.ID {
			return now, true, nil
		}
	}
	return request, false, errors.Join(scan.Problems...)
}
