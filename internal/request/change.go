package request

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/briefing"
	"adoagent/internal/command"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
	"adoagent/internal/trust"
)

var asksForFix = regexp.MustCompile(`(?i)^fix( (this|it|that))?$`)

// changeKind is every request that is no command: the model changes the branch, or answers a question.
func changeKind() Kind {
	return Kind{
		Edits: true, Handle: handleChange,
		Usage: "`AI: …` with any request or question, such as `AI: address the review comments` or `AI: fix the build`.",
	}
}

func handleChange(ctx context.Context, r *Runner, request Request) (Result, error) {
	return r.carryOut(ctx, request, false)
}

// carryOut hands a request to the session, unless an earlier run has pushed its commit.
func (r *Runner) carryOut(ctx context.Context, request Request, mergesTarget bool) (Result, error) {
	t := r.Threads
	if change, found, err := r.alreadyPushed(ctx, request); found || err != nil {
		return Result{Change: change}, err
	} else if request.OnlyIfLanded {
		const tooLate = "The pull request has moved on, so this was left."
		return Result{Change: edit.Change{Answer: tooLate}}, nil
	}
	material, err := t.contextOf(ctx, request)
	if err != nil {
		return Result{}, err
	}
	change, err := r.Session.CarryOut(ctx, edit.Request{
		Origin: t.origin(request), Subject: edit.Subject(t.Repo.Settings.Agent.CommitMessage, t.PullRequest.ID),
		Context: material, Text: t.expand(ctx, request),
		MergesTarget: mergesTarget, Doubtful: request.Doubtful, Unasked: request.Unasked,
		Occasion: briefing.Occasion{
			Threads: withThread(r.All, request.Thread), Thread: request.Thread.ID, Comment: request.Comment.ID,
			Asked: t.askedAt(ctx, request), Waiting: r.waiting,
		},
	})
	return Result{Change: change, Ignored: change.Status == edit.NotAddressed, Err: err}, nil
}

// withThread puts a thread that has been read again in the place of its older self.
func withThread(all []azdo.Thread, fresh azdo.Thread) []azdo.Thread {
	others := slices.DeleteFunc(slices.Clone(all), func(thread azdo.Thread) bool { return thread.ID == fresh.ID })
	return append(others, fresh)
}

func (t Threads) askedAt(ctx context.Context, request Request) time.Time {
	if request.Unasked {
		return t.OpenedAt(ctx)
	}
	return request.Comment.Published
}

// OpenedAt is when someone who may ask set the pull request going, and so stood behind its work items' text. That is
// zero for a work item's pull request whose tagging is not known, since others may have edited the item after it.
func (t Threads) OpenedAt(ctx context.Context) time.Time {
	switch {
	case t.Tagged != nil:
		return t.Tagged(ctx)
	case strings.HasPrefix(t.PullRequest.SourceBranch, marker.ItemBranches):
		return time.Time{}
	}
	return t.PullRequest.Created
}

// origin names a request in its commit.
func (t Threads) origin(request Request) marker.Origin {
	if request.Unasked {
		return marker.UnaskedOrigin(t.PullRequest.ID, request.Thread.ID)
	}
	return marker.CommentOrigin(t.PullRequest.ID, request.Thread.ID, request.Comment.ID)
}

// expand says what a bare "fix" means in a finding's thread.
func (t Threads) expand(ctx context.Context, request Request) string {
	if isFinding(request.Thread) && asksForFix.MatchString(command.Bare(request.Text)) {
		if believed, _ := t.Repo.Trust.Believes(ctx, request.Thread.Comments[0].Author); believed {
			return fixText(request.Thread)
		}
	}
	return request.Text
}

func fixText(thread azdo.Thread) string {
	text, _ := opening(thread)
	return "Fix this finding of a code review. If the code shows that it is wrong, change nothing and say why.\n\n" + text
}

// maxDiscussion bounds the earlier comments in a prompt, in bytes; the newest are kept.
const maxDiscussion = 60_000

// contextOf is the request's own place, and its thread so far, without the comments of people who may not ask.
func (t Threads) contextOf(ctx context.Context, request Request) (text string, err error) {
	if at := request.Thread.Anchor; at.Path != "" {
		place := "File: " + at.Path
		if at.Line > 0 {
			place += fmt.Sprintf("\nLines: %d-%d, as the file was when the thread began", at.Line, at.EndLine)
		}
		if at.Left {
			place += ", on the side of the target branch"
		}
		text += safetext.Tagged("location", place)
	}
	comments, err := t.Repo.Trust.Read(ctx, request.Thread)
	if err != nil {
		return "", err
	}
	var discussion strings.Builder
	for _, comment := range comments {
		if speaker, said := t.speech(ctx, request, comment); said != "" {
			fmt.Fprintf(&discussion, "%s wrote:\n%s\n\n", speaker, said)
		}
	}
	if discussion.Len() > 0 {
		text += safetext.Tagged("thread", safetext.Tail(discussion.String(), maxDiscussion))
	}
	return text, nil
}

// speech is as much of a comment in a request's thread as the model is to read there.
func (t Threads) speech(ctx context.Context, request Request, comment trust.Comment) (speaker, said string) {
	_, isRequest := command.Parse(comment.Text)
	switch m := comment.Marker; {
	case m != nil && m.Reply != nil && (m.Reply.Status == marker.Refused || m.Reply.Status == marker.Unchecked):
		return "", ""
	case m != nil:
		return "The agent", comment.Text
	case comment.ID == request.Comment.ID:
		return comment.Author.DisplayName, request.Before
	case isRequest && comment.ID > request.Comment.ID:
		return "", "" // It has its own turn, and its own commit.
	}
	if allowed, _ := t.Repo.Trust.MayAsk(ctx, comment.Author); !allowed {
		return "", ""
	}
	return comment.Author.DisplayName, comment.Text
}
