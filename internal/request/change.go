package request

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/edit"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

var asksForFix = regexp.MustCompile(`(?i)^(please\s+)?fix(\s+(this|it|that|please))*[.!\s]*$`)

// changeKind is every request that is no command: the model changes the branch, or answers a question.
func changeKind() Kind { return Kind{Edits: true, Handle: handleChange} }

func handleChange(ctx context.Context, r *Runner, request Request) (Result, error) {
	t := r.Threads
	if change, found, err := r.alreadyPushed(ctx, request); found || err != nil {
		return Result{Change: change}, err
	}
	material, err := t.contextOf(ctx, request)
	if err != nil {
		return Result{}, err
	}
	change, err := r.Session.CarryOut(ctx, edit.Request{
		Origin: t.origin(request), Subject: edit.Subject(t.Repo.Settings.Agent.CommitMessage, t.PullRequest.ID),
		Context: material, Text: t.expand(ctx, request),
	})
	return Result{Change: change, Err: err}, nil
}

// origin names a request in its commit.
func (t Threads) origin(request Request) marker.Origin {
	if request.Auto {
		return marker.AutoFixOrigin(t.PullRequest.ID, request.Thread.ID)
	}
	return marker.CommentOrigin(t.PullRequest.ID, request.Thread.ID, request.Comment.ID)
}

// expand says what a bare "fix" means in a finding's thread.
func (t Threads) expand(ctx context.Context, request Request) string {
	if isFinding(request.Thread) && asksForFix.MatchString(request.Text) {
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

// Describe tells the model which pull request it works on.
func Describe(pr azdo.PullRequest) string {
	return safetext.Tagged("pull_request", "Title: "+pr.Title+"\n\n"+pr.Description)
}

// contextOf is what the model should know beside the request: the pull request, the place, and the
// thread so far, without the comments of people who may not ask.
func (t Threads) contextOf(ctx context.Context, request Request) (string, error) {
	text := Describe(t.PullRequest)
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
		speaker := comment.Author.DisplayName
		if comment.Marker != nil {
			if reply := comment.Marker.Reply; reply != nil &&
				(reply.Status == marker.Refused || reply.Status == marker.Unchecked) {
				continue
			}
			speaker = "The agent"
		} else if _, isRequest := command.Parse(comment.Text); isRequest && comment.ID >= request.Comment.ID {
			continue // It has its own turn, and its own commit.
		} else if allowed, _ := t.Repo.Trust.MayAsk(ctx, comment.Author); !allowed {
			continue
		}
		fmt.Fprintf(&discussion, "%s wrote:\n%s\n\n", speaker, comment.Text)
	}
	if discussion.Len() > 0 {
		text += safetext.Tagged("thread", safetext.Tail(discussion.String(), maxDiscussion))
	}
	return text, nil
}
