package publish

import (
	"context"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/trust"
)

// Threads are a pull request's threads, with our comments told from people's.
type Threads []Thread

// Thread is one of them.
type Thread struct {
	azdo.Thread
	// Read holds its comments, each with its marker if it is ours.
	Read []trust.Comment
	// original is the property by which the original task marked the thread as its own, if it did.
	original string
}

// The properties of the original task's threads.
const (
	originalFinding = "AiReviewFinding"
	originalSummary = "AiReviewSummary"
	originalComment = "PullRequestCommentTask"
)

// ReadThreads fails when it cannot tell whose a comment is.
func ReadThreads(ctx context.Context, policy *trust.Policy, listed []azdo.Thread) (Threads, error) {
	threads := make(Threads, len(listed))
	for i, thread := range listed {
		comments, err := policy.Read(ctx, thread)
		if err != nil {
			return nil, err
		}
		threads[i] = Thread{Thread: thread, Read: comments}
		if property := originalProperty(thread); property != "" && comments[0].Marker == nil {
			if believed, err := policy.Believes(ctx, comments[0].Author); err != nil {
				return nil, err
			} else if believed {
				threads[i].original = property
			}
		}
	}
	return threads, nil
}

func originalProperty(thread azdo.Thread) string {
	for _, property := range []string{originalFinding, originalSummary, originalComment} {
		if strings.EqualFold(thread.Properties[property], "true") && thread.Comments[0].ID == 1 {
			return property
		}
	}
	return ""
}

// opening is the marker of the thread's first comment. It is zero where a person wrote that.
func (t Thread) opening() marker.Marker {
	if m := t.Read[0].Marker; m != nil {
		return *m
	}
	return marker.Marker{}
}

// Replies lists what people have written after the first comment.
func (t Thread) Replies() []trust.Comment { return byPeople(t.Read[1:]) }

func byPeople(comments []trust.Comment) []trust.Comment {
	return slices.DeleteFunc(slices.Clone(comments), func(c trust.Comment) bool { return c.Marker != nil })
}

// Find returns the thread of an id, which is zero if there is none.
func (t Threads) Find(id int) Thread {
	if at := slices.IndexFunc(t, func(thread Thread) bool { return thread.ID == id }); at >= 0 {
		return t[at]
	}
	return Thread{}
}

// Remarks lists people's comments outside the findings.
func (t Threads) Remarks() (remarks []trust.Comment) {
	for _, thread := range t {
		if thread.original == "" && thread.opening().Finding == nil {
			remarks = append(remarks, byPeople(thread.Read)...)
		}
	}
	return remarks
}

// post is a comment in a thread.
type post struct {
	thread  Thread
	comment trust.Comment
}

// marked lists our comments, oldest first. They include replies, since a run that may not edit a comment adds its
// own to the thread.
func (t Threads) marked() (posts []post) {
	for _, thread := range t {
		for _, comment := range thread.Read {
			if comment.Marker != nil && (thread.Read[0].Marker != nil || thread.original != "") {
				posts = append(posts, post{thread, comment})
			}
		}
	}
	return posts
}
