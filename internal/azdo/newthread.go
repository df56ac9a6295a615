package azdo

import (
	"context"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
)

// MaxComment is the service's limit for a comment, in UTF-16 units.
const MaxComment = 150_000

// NewThread is a thread to create.
type NewThread struct {
	// Text must have a last line that is unique in the pull request.
	Text   string
	Status ThreadStatus
	Anchor Anchor
	// EndOffset is one past the last UTF-16 unit of the anchor's last line.
	EndOffset             int
	Iteration, TrackingID int
}

func (n NewThread) body() *git.GitPullRequestCommentThread {
	body := &git.GitPullRequestCommentThread{
		Status:   new(git.CommentThreadStatus(n.Status)),
		Comments: &[]git.Comment{{Content: &n.Text, ParentCommentId: new(0), CommentType: &git.CommentTypeValues.Text}},
	}
	if n.Anchor.Path == "" {
		return body
	}
	body.ThreadContext = &git.CommentThreadContext{FilePath: new("/" + n.Anchor.Path)}
	start := &git.CommentPosition{Line: &n.Anchor.Line, Offset: new(1)}
	end := &git.CommentPosition{Line: &n.Anchor.EndLine, Offset: new(max(1, n.EndOffset))}
	switch {
	case n.Anchor.Line == 0:
	case n.Anchor.Left:
		body.ThreadContext.LeftFileStart, body.ThreadContext.LeftFileEnd = start, end
	default:
		body.ThreadContext.RightFileStart, body.ThreadContext.RightFileEnd = start, end
	}
	if n.TrackingID != 0 {
		// The same iteration twice means "against the merge base".
		body.PullRequestThreadContext = &git.GitPullRequestCommentThreadContext{
			ChangeTrackingId: &n.TrackingID,
			IterationContext: &git.CommentIterationContext{
				FirstComparingIteration: &n.Iteration, SecondComparingIteration: &n.Iteration,
			},
		}
	}
	return body
}

// CreateThread starts a thread, once.
func (c *Client) CreateThread(ctx context.Context, pullRequest int, n NewThread) (Thread, error) {
	return createOnce(ctx, func() (Thread, error) {
		created, err := c.git.CreateThread(ctx, git.CreateThreadArgs{
			Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest, CommentThread: n.body(),
		})
		return thread(value(created)), c.explain(err, writePullRequests, "post a thread on pull request %d", pullRequest)
	}, func() (Thread, bool, error) {
		threads, err := c.Threads(ctx, pullRequest)
		for _, candidate := range threads {
			if _, found, err := c.findOwn(ctx, candidate, n.Text); found || err != nil {
				return candidate, found, err
			}
		}
		return Thread{}, false, err
	})
}
