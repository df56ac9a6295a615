// Package publish keeps a review in the threads of its pull request: it reads them, renders and posts.
package publish

import (
	"context"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

const concurrentPosts = 8

// Publisher posts for one reviewer on one pull request.
type Publisher struct {
	Client      *azdo.Client
	Trust       *trust.Policy
	Secrets     *safetext.Secrets
	PullRequest int
	Reviewer    Reviewer
}

// Revision is the iteration that was reviewed.
type Revision struct {
	azdo.Iteration
	// TrackingIDs are by path.
	TrackingIDs map[string]int
}

// Status is the reviewer's gate.
func (p Publisher) Status() Status { return Status{p.Client, p.PullRequest, p.Reviewer} }

// Read finds out what the reviewer has on the pull request now.
func (p Publisher) Read(ctx context.Context) (Posted, error) {
	listed, err := p.Client.Threads(ctx, p.PullRequest)
	if err != nil {
		return Posted{}, err
	}
	threads, err := ReadThreads(ctx, p.Trust, listed)
	return threads.By(p.Reviewer), err
}

func (p Publisher) markdown() markdown { return markdown{p.Secrets} }

func (p Publisher) ref(thread Thread) azdo.ThreadRef {
	return azdo.ThreadRef{PullRequest: p.PullRequest, Thread: thread.ID}
}

func (p Publisher) newStatus() azdo.ThreadStatus {
	if p.Reviewer.Settings.Active {
		return azdo.ThreadActive
	}
	return azdo.ThreadClosed
}

// together runs writes side by side. One that fails does not stop the others.
func together(writes []func() error) error {
	return parallel.Each(concurrentPosts, writes, func(write func() error) error { return write() })
}

// put edits a comment in place. Where there is none, it starts a thread; where it is another identity's, it adds
// one of ours to the same thread.
func (p Publisher) put(ctx context.Context, existing post, fresh azdo.NewThread) error {
	if existing.thread.ID == 0 {
		_, err := p.Client.CreateThread(ctx, p.PullRequest, fresh)
		return err
	}
	unchanged := slices.ContainsFunc(existing.thread.Comments, func(c azdo.Comment) bool {
		return c.ID == existing.comment.ID && strings.TrimSpace(c.Text) == fresh.Text
	})
	own, err := p.Trust.IsSelf(ctx, existing.comment.Author)
	switch {
	case err != nil:
	case !own:
		_, err = p.Client.Reply(ctx, p.ref(existing.thread), existing.comment.ID, fresh.Text)
	case !unchanged:
		err = p.Client.EditComment(ctx, p.ref(existing.thread), existing.comment.ID, fresh.Text)
	}
	return err
}
