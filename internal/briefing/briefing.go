// Package briefing is what the editing model is told beside its request.
package briefing

import (
	"context"
	"os"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
	"adoagent/internal/workspace"
)

// Briefer writes the briefings of one run.
type Briefer struct {
	repo workspace.Repository
	pr   azdo.PullRequest
}

// New makes no call.
func New(repo workspace.Repository, pr azdo.PullRequest) *Briefer { return &Briefer{repo, pr} }

// Prefetch has nothing to read ahead.
func (b *Briefer) Prefetch(context.Context) {}

// Occasion is what a briefing is for.
type Occasion struct {
	Threads         []azdo.Thread
	Thread, Comment int
	Asked           time.Time
	Checkout        *git.Repo
	Base, Head      string
}

// Briefing is a folder, and the part of the prompt that tells of it.
type Briefing struct {
	Dir, Prompt      string
	Pictures, Unread []string
	Threads          []int
}

// Write tells of the pull request.
func (b *Briefer) Write(context.Context, Occasion) (brief Briefing, err error) {
	if b.pr.ID != 0 {
		brief.Prompt = safetext.Tagged("pull_request", "Title: "+b.pr.Title+"\n\n"+b.pr.Description)
	}
	brief.Dir, err = os.MkdirTemp(b.repo.Machine.TempDir, "adoagent-briefing-")
	return brief, err
}

// Remove deletes the folder.
func (b Briefing) Remove() { _ = os.RemoveAll(b.Dir) }
