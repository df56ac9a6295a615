package azdo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"adoagent/internal/transport"
)

// ThreadStatus is empty for the service's own threads.
type ThreadStatus string

// The statuses that we set or tell apart.
const (
	ThreadActive   ThreadStatus = "active"
	ThreadPending  ThreadStatus = "pending"
	ThreadFixed    ThreadStatus = "fixed"
	ThreadClosed   ThreadStatus = "closed"
	ThreadWontFix  ThreadStatus = "wontFix"
	ThreadByDesign ThreadStatus = "byDesign"
)

// Open reports whether the thread still waits for someone.
func (s ThreadStatus) Open() bool { return s == ThreadActive || s == ThreadPending }

// Thread is a discussion on a pull request.
type Thread struct {
	ID     int
	Status ThreadStatus
	// Comments leaves out deleted ones and the service's own.
	Comments   []Comment
	Anchor     Anchor
	Properties map[string]string
}

// Anchor is where a thread stands. Path is empty for the whole pull request, Line zero for a whole file.
type Anchor struct {
	// Path has no leading slash.
	Path          string
	Line, EndLine int
	// Left is the side of the old file.
	Left bool
}

// Comment is one message of a thread.
type Comment struct {
	ID                 int
	Author             Identity
	Text               string
	Published, Updated time.Time
}

// ThreadRef names a thread.
type ThreadRef struct{ PullRequest, Thread int }

func (r ThreadRef) String() string {
	return fmt.Sprintf("thread %d of pull request %d", r.Thread, r.PullRequest)
}

func thread(t git.GitPullRequestCommentThread) Thread {
	result := Thread{
		ID: value(t.Id), Status: ThreadStatus(value(t.Status)), Anchor: anchor(value(t.ThreadContext)),
		Properties: properties(t.Properties),
	}
	for _, c := range value(t.Comments) {
		if !value(t.IsDeleted) && !value(c.IsDeleted) && value(c.CommentType) != git.CommentTypeValues.System {
			result.Comments = append(result.Comments, comment(c))
		}
	}
	slices.SortFunc(result.Comments, func(a, b Comment) int { return a.ID - b.ID })
	return result

}

func anchor(at git.CommentThreadContext) Anchor {
	start, end, left := at.RightFileStart, at.RightFileEnd, false
	if start == nil && at.LeftFileStart != nil {
		start, end, left = at.LeftFileStart, at.LeftFileEnd, true
	}
	line := value(value(start).Line)
	return Anchor{
		Path: strings.TrimPrefix(value(at.FilePath), "/"), Line: line, EndLine: max(line, value(value(end).Line)),
		Left: left,
	}
}

func comment(c git.Comment) Comment {
	return Comment{
		ID: value(c.Id), Author: identity(c.Author), Text: value(c.Content),
		Published: value(c.PublishedDate).Time, Updated: value(c.LastContentUpdatedDate).Time,
	}
}

// Threads lists the threads that hold a comment, oldest first.
func (c *Client) Threads(ctx context.Context, pullRequest int) ([]Thread, error) {
	found, err := c.git.GetThreads(ctx, git.GetThreadsArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &pullRequest,
	})
	if err != nil {
		return nil, c.explain(err, readCode, "read the threads of pull request %d", pullRequest)
	}
	var threads []Thread
	for _, t := range *found {
		if converted := thread(t); len(converted.Comments) > 0 {
			threads = append(threads, converted)
		}
	}
	slices.SortFunc(threads, func(a, b Thread) int { return a.ID - b.ID })
	return threads, nil
}

// GetThread reads one thread as it is now.
func (c *Client) GetThread(ctx context.Context, ref ThreadRef) (Thread, error) {
	found, err := c.git.GetPullRequestThread(ctx, git.GetPullRequestThreadArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &ref.PullRequest, ThreadId: &ref.Thread,
	})
	return thread(value(found)), c.explain(err, readCode, "read %s", ref)
}

// Reply adds a comment, once. The last line of the text must be unique in the thread.
func (c *Client) Reply(ctx context.Context, ref ThreadRef, parent int, text string) (Comment, error) {
	return createOnce(ctx, func() (Comment, error) {
		created, err := c.git.CreateComment(ctx, git.CreateCommentArgs{
			Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &ref.PullRequest, ThreadId: &ref.Thread,
			Comment: &git.Comment{Content: &text, ParentCommentId: &parent, CommentType: &git.CommentTypeValues.Text},
		})
		return comment(value(created)), c.explain(err, writePullRequests, "reply in %s", ref)
	}, func() (Comment, bool, error) {
		now, err := c.GetThread(ctx, ref)
		if err != nil {
			return Comment{}, false, err
		}
		return c.findOwn(ctx, now, text)
	})
}

// findOwn looks for a comment of ours by its last line, which the service leaves as it is.
func (c *Client) findOwn(ctx context.Context, in Thread, text string) (Comment, bool, error) {
	lastLine := text[strings.LastIndexByte(text, '\n')+1:]
	for _, candidate := range in.Comments {
		if strings.HasSuffix(strings.TrimSpace(candidate.Text), lastLine) {
			if self, err := c.SelfID(ctx); err != nil || candidate.Author.ID == self {
				return candidate, err == nil, err
			}
		}
	}
	return Comment{}, false, nil
}

// EditComment replaces a comment's text. Only its author may.
func (c *Client) EditComment(ctx context.Context, ref ThreadRef, id int, text string) error {
	_, err := c.git.UpdateComment(transport.Repeatable(ctx), git.UpdateCommentArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &ref.PullRequest, ThreadId: &ref.Thread,
		CommentId: &id, Comment: &git.Comment{Content: &text},
	})
	return c.explain(err, writePullRequests, "edit comment %d in %s", id, ref)
}

// DeleteComment takes back a comment. Only its author may.
func (c *Client) DeleteComment(ctx context.Context, ref ThreadRef, id int) error {
	err := c.git.DeleteComment(transport.Repeatable(ctx), git.DeleteCommentArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &ref.PullRequest, ThreadId: &ref.Thread,
		CommentId: &id,
	})
	return c.explain(err, writePullRequests, "delete comment %d in %s", id, ref)
}

// Like adds our like to a comment. A second one changes nothing.
func (c *Client) Like(ctx context.Context, ref ThreadRef, id int) error {
	err := c.git.CreateLike(transport.Repeatable(ctx), git.CreateLikeArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &ref.PullRequest, ThreadId: &ref.Thread,
		CommentId: &id,
	})
	return c.explain(err, writePullRequests, "like comment %d in %s", id, ref)
}

// SetThreadStatus opens or closes a thread.
func (c *Client) SetThreadStatus(ctx context.Context, ref ThreadRef, status ThreadStatus) error {
	_, err := c.git.UpdateThread(transport.Repeatable(ctx), git.UpdateThreadArgs{
		Project: &c.Project, RepositoryId: &c.Repository, PullRequestId: &ref.PullRequest, ThreadId: &ref.Thread,
		CommentThread: &git.GitPullRequestCommentThread{Status: new(git.CommentThreadStatus(status))},
	})
	return c.explain(err, writePullRequests, "set %s to %s", ref, status)
}
