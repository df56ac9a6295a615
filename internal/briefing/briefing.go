// Package briefing gathers what the editing model should know beside a request: the pull request and its change, the
// open threads, work items, failed builds, pictures and the team's rules. It hands them over as files.
package briefing

import (
	"context"
	"errors"
	"sync"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/git"
	"adoagent/internal/workspace"
)

const (
	// timeLimit bounds the reads, so that an outage does not hold a request up. Pictures, which can be fetched only
	// after the texts that name them, get half as much again.
	timeLimit = 20 * time.Second
	// concurrentReads is for each kind of thing that is read.
	concurrentReads = 8
)

var errTooSlow = errors.New("it took too long")

// Briefer writes the briefings of one run. What several requests share is read once.
type Briefer struct {
	repo      workspace.Repository
	pr        azdo.PullRequest
	timeLimit time.Duration

	builds, template once[part]
	linked           once[family]
	// downloads maps an azdo.Attachment to a *once[download].
	downloads sync.Map
}

// New makes no call. The pull request is zero for a work item or a branch build.
func New(repo workspace.Repository, pr azdo.PullRequest) *Briefer {
	return &Briefer{repo: repo, pr: pr, timeLimit: timeLimit}
}

// Occasion is the work that a briefing is for.
type Occasion struct {
	// Threads are all of the pull request's, as they are now.
	Threads []azdo.Thread
	// Thread and Comment name the request. They are zero for work that nobody asked for in a comment.
	Thread, Comment int
	// Waiting are the requests that have their own turn.
	Waiting []Request
	// Asked is when the request was written. For unasked work, it is the last time that someone who may ask acted.
	Asked time.Time
	// Item is set for a work item's own request. Its text is trusted already and is the request itself, so the briefing
	// adds only its parent and its pictures.
	Item     azdo.WorkItem
	Checkout *git.Repo
	// Base is the merge base, or empty if that is unknown, and Head the commit to work on. Both are in Checkout.
	Base, Head string
}

// Request is a comment that asks something of the agent.
type Request struct {
	Thread, Comment int
	// Before is what it says ahead of the request.
	Before string
}

// Prefetch starts the reads that need no checkout, in the background, so that they overlap with git's work. The context
// must last until the briefings are written.
func (b *Briefer) Prefetch(ctx context.Context) {
	go b.failedBuilds(ctx)
	go b.linkedItems(ctx)
}

// Write makes a briefing. It fails only if the folder cannot be written: what cannot be read is named in the briefing.
func (b *Briefer) Write(ctx context.Context, o Occasion) (Briefing, error) {
	var threads, builds, code part
	var reads sync.WaitGroup
	reads.Go(func() { threads = b.openThreads(ctx, o) })
	reads.Go(func() { builds = b.failedBuilds(ctx) })
	reads.Go(func() { code = b.fromCheckout(ctx, o) })
	items := b.itemsAndPictures(ctx, o)
	reads.Wait()
	// The first come first into the prompt, as long as that has room.
	all := joined(b.pullRequest(), b.settings(), threads, builds, items, code)
	return all.write(b.repo.Machine.TempDir, b.repo.Log.Secrets)
}

// itemsAndPictures fetches the pictures last, since those of a work item depend on whose edits count.
func (b *Briefer) itemsAndPictures(ctx context.Context, o Occasion) part {
	var items part
	var inItems []pictureRef
	var reads sync.WaitGroup
	reads.Go(func() { items, inItems = b.workItems(ctx, o) })
	thread, inThread := b.threadPictures(ctx, o)
	reads.Wait()
	return joined(items, thread, b.fetchPictures(ctx, append(inThread, inItems...)))
}

func withTimeLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, errTooSlow)
}

// once holds what is read for the first caller, and given to all. A failure is kept too, so that an outage is waited
// out once in a run.
type once[T any] struct {
	once  sync.Once
	value T
}

func (o *once[T]) get(read func() T) T {
	o.once.Do(func() { o.value = read() })
	return o.value
}
