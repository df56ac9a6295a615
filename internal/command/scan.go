package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

// maxAttempts is how many runs try a request.
const maxAttempts = 3

// failedLookup is the Attempt of a refusal that is no judgement, since the check itself failed.
const failedLookup = 1

// Desk reads and answers the requests of one pull request.
type Desk struct {
	Service     *azdo.Client
	Trust       *trust.Policy
	Secrets     *safetext.Secrets
	PullRequest azdo.PullRequest
	DryRun      bool
}

// Request is a comment that waits for us.
type Request struct {
	Thread  azdo.Thread
	Comment azdo.Comment
	Text    string
	// Refusal says why the request will not be carried out, if so.
	Refusal error
	// LookupFailed is set when the refusal is not the asker's doing.
	LookupFailed bool
	// Review is set for "AI: review".
	Review bool
	// Auto is set for a finding that is fixed unasked; Comment is then the finding. With OnlyIfLanded
	// it is only answered, and only if an earlier run pushed its fix.
	Auto, OnlyIfLanded bool
}

// Scan is what the threads ask of a run.
type Scan struct {
	// Requests are oldest first.
	Requests []Request
	// Reviews are the requests for a review from people who may ask.
	Reviews []Request
	// Unfinished threads have their reply from a run that died before it closed them.
	Unfinished []azdo.Thread
	// Problems name the threads that could not be judged.
	Problems []error
}

// Empty reports whether the threads ask nothing.
func (s Scan) Empty() bool {
	return len(s.Requests)+len(s.Reviews)+len(s.Unfinished)+len(s.Problems) == 0
}

// OnlyReviews leaves what a step that cannot edit is to see to.
func (s Scan) OnlyReviews() Scan {
	refused := slices.DeleteFunc(slices.Clone(s.Requests), func(r Request) bool { return !r.Review })
	return Scan{Requests: refused, Reviews: s.Reviews, Problems: s.Problems}
}

// HasWork reports whether a request is to be carried out.
func (s Scan) HasWork() bool {
	return slices.ContainsFunc(s.Requests, func(r Request) bool { return r.Refusal == nil })
}

// exchange is a request with our replies to it so far.
type exchange struct {
	comment azdo.Comment
	text    string
	replies []trust.Comment
	// auto is set where the finding itself is the request.
	auto bool
	// heard is false where a person has closed the thread, which withdraws its requests.
	heard bool
}

func (e exchange) count(outcome marker.Outcome) int {
	total := 0
	for _, reply := range e.replies {
		if reply.Marker.Reply.Outcome == outcome {
			total++
		}
	}
	return total
}

// turnedDown reports whether the request was judged and refused.
func (e exchange) turnedDown() bool {
	return slices.ContainsFunc(e.replies, func(c trust.Comment) bool {
		return c.Marker.Reply.Outcome == marker.Refused && c.Marker.Reply.Attempt != failedLookup
	})
}

func (d Desk) exchanges(ctx context.Context, thread azdo.Thread) ([]exchange, error) {
	if !slices.ContainsFunc(thread.Comments, func(c azdo.Comment) bool { _, is := Parse(c.Text); return is }) && (len(thread.Comments) < 2 || !isFinding(thread)) {
		return nil, nil
	}
	comments, err := d.Trust.Read(ctx, thread)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", d.ref(thread), err)
	}
	var exchanges []exchange
	for _, comment := range comments {
		if comment.Marker == nil {
			// The original review task marked its static comments by a property.
			if text, isRequest := Parse(comment.Text); isRequest && (comment.ID != 1 || thread.Properties["PullRequestCommentTask"] == "") {
				exchanges = append(exchanges, exchange{comment: comment.Comment, text: text, heard: takesRequests(thread) || closedBefore(thread, comments, comment.ID)})
			}
		} else if comment.Marker.Finding != nil {
			exchanges = append(exchanges, exchange{comment: comment.Comment, auto: true})
		} else if reply := comment.Marker.Reply; reply != nil {
			if at := slices.IndexFunc(exchanges, func(e exchange) bool { return e.comment.ID == reply.To }); at >= 0 {
				exchanges[at].replies = append(exchanges[at].replies, comment)
			}
		}
	}
	return slices.DeleteFunc(exchanges, func(e exchange) bool { return e.auto && len(e.replies) == 0 }), nil
}

func (d Desk) ref(thread azdo.Thread) azdo.ThreadRef {
	return azdo.ThreadRef{PullRequest: d.PullRequest.ID, Thread: thread.ID}
}

// Origin names a request in its commit.
func (d Desk) Origin(request Request) marker.Origin {
	if request.Auto {
		return marker.AutoFixOrigin(d.PullRequest.ID, request.Thread.ID)
	}
	return marker.CommentOrigin(d.PullRequest.ID, request.Thread.ID, request.Comment.ID)
}

// Scan finds the requests that wait. It writes nothing.
func (d Desk) Scan(ctx context.Context, threads []azdo.Thread) Scan {
	var scan Scan
	for _, thread := range threads {
		exchanges, err := d.exchanges(ctx, thread)
		if err != nil && takesRequests(thread) {
			scan.Problems = append(scan.Problems, err)
		}
		if len(closingReplies(exchanges)) > 0 && !d.DryRun {
			scan.Unfinished = append(scan.Unfinished, thread)
		}
		for _, e := range exchanges {
			if !e.heard || !d.waits(e) {
				continue
			}
			request := Request{Thread: thread, Comment: e.comment, Text: d.expand(ctx, e.text, thread), Review: asksForReview.MatchString(e.text)}
			d.judge(ctx, &request)
			// A refusal is said once, but it is not final: the person may be allowed later.
			if request.Refusal == nil && request.Review {
				scan.Reviews = append(scan.Reviews, request)
			} else if request.Refusal == nil || e.count(marker.Refused) == 0 || !request.LookupFailed && !e.turnedDown() {
				scan.Requests = append(scan.Requests, request)
			} else if request.LookupFailed {
				scan.Problems = append(scan.Problems, request.Refusal)
			}
		}
	}
	slices.SortStableFunc(scan.Requests, func(a, b Request) int {
		return cmp.Or(a.Comment.Published.Compare(b.Comment.Published), a.Thread.ID-b.Thread.ID)
	})
	return scan
}

func (d Desk) waits(e exchange) bool {
	triedDry := slices.ContainsFunc(e.replies, func(c trust.Comment) bool {
		return c.Marker.Reply.Outcome == marker.DryRun && c.Marker.Reply.On == d.PullRequest.SourceCommit
	})
	return e.count(marker.Done) == 0 && e.count(marker.Failed) < maxAttempts && (!d.DryRun || !triedDry)
}

func (d Desk) judge(ctx context.Context, request *Request) {
	if d.PullRequest.FromFork && !request.Review {
		request.Refusal = errors.New("this pull request comes from a fork, which the agent cannot push to: ask again on a branch of this repository")
		return
	}
	switch allowed, err := d.Trust.MayAsk(ctx, request.Comment.Author); {
	case err != nil:
		request.LookupFailed = true
		request.Refusal = fmt.Errorf("it could not be checked whether its author may ask (%w). The next run checks again; people in `allowedUsers` need no check", err)
	case !allowed:
		request.Refusal = errors.New("the agent obeys people who have pushed a branch of this repository in the last year, and those in `allowedUsers`. " +
			"Ask one of them to repeat the request, or to add you to `allowedUsers`")
	case request.Text == "":
		request.Refusal = errors.New("it does not say what to do: write the request after `AI:`")
	}
}

// Refresh reads a request again just before its turn, since it may have been edited, withdrawn or
// answered by another run while earlier ones were carried out.
func (d Desk) Refresh(ctx context.Context, request Request) (_ Request, stillWaits bool, _ error) {
	thread, err := d.Service.GetThread(ctx, d.ref(request.Thread))
	if err != nil {
		return request, false, err
	}
	if request.Auto {
		exchanges, err := d.exchanges(ctx, thread)
		return request, err == nil && len(exchanges) == 0 && (takesRequests(thread) || request.OnlyIfLanded), err
	}
	scan := d.Scan(ctx, []azdo.Thread{thread})
	for _, now := range scan.Requests {
		if now.Comment.ID == request.Comment.ID {
			return now, true, nil
		}
	}
	return request, false, errors.Join(scan.Problems...)
}
