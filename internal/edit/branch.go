// Package edit turns one request into one checked commit, and pushes the commits.
package edit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"adoagent/internal/git"
	"adoagent/internal/marker"
)

const (
	// HistoryDepth is how far back a run looks for the commits of one that died after its push.
	HistoryDepth = 100
	// Merges put more commits within the depth than it counts.
	historyCommits = 10 * HistoryDepth
)

// Branch is a workspace on the tip of a branch, with the commits that wait for the push.
type Branch struct {
	// Ref is empty when there is nowhere to push.
	Ref string
	// Base is the commit that the waiting ones stand on.
	Base string
	// TargetRef is the branch that Ref is to be merged into, if any.
	TargetRef string
	// AfterRebase, if set, can call a push off, since the checks of a rebase take time.
	AfterRebase func(context.Context) error

	// remoteTip is where Ref was last seen; it is empty for a branch that the push creates.
	remoteTip string
	// replaces becomes the second parent of the next commit.
	replaces  string
	workspace *git.Workspace
	author    git.Author
	waiting   []Change
	// rejected holds the changes that wait no more, until Push reports them.
	rejected []Rejection
	// target is zero until it has been fetched.
	target git.Target
	// broken is set when a request could not be rolled back; its edits would pass for the next one's.
	broken error
	// landed holds our commits in the history of Base.
	landed map[marker.Origin]git.Commit
}

// OpenBranch moves the workspace to the tip of ref. With no ref, it stays where it is.
func OpenBranch(ctx context.Context, workspace *git.Workspace, ref string, author git.Author) (*Branch, error) {
	b := &Branch{Ref: ref, Base: workspace.Head, workspace: workspace, author: author}
	if ref != "" {
		if err := b.fetch(ctx); err != nil {
			return nil, err
		}
	}
	return b, workspace.Switch(ctx, b.Base)
}

func (b *Branch) fetch(ctx context.Context) error {
	tip, err := b.workspace.Repo.FetchBranch(ctx, b.Ref, HistoryDepth)
	if err != nil {
		return fmt.Errorf("fetch %s: %w", b.Ref, err)
	}
	history, err := b.workspace.Repo.Log(ctx, tip, historyCommits)
	b.Base, b.remoteTip, b.replaces, b.landed = tip, tip, "", map[marker.Origin]git.Commit{}
	for _, commit := range history {
		if origin, _ := marker.ReadMessage(commit.Message); origin != "" {
			b.landed[origin] = commit
		}
	}
	return err
}

// Target fetches the target branch, with enough history to compare and to merge.
func (b *Branch) Target(ctx context.Context) (_ git.Target, err error) {
	if b.target.Tip == "" {
		if b.target, err = b.workspace.FetchTarget(ctx, b.TargetRef, b.Ref, HistoryDepth); err != nil {
			return git.Target{}, fmt.Errorf("fetch the target branch %s: %w", b.TargetRef, err)
		}
	}
	return b.target, nil
}

// Divert sends the commits to another branch. If that has a tip, the next commit takes it as its
// second parent: the old content is left behind, its history stays, and the push needs no force.
func (b *Branch) Divert(ref, tip string) { b.Ref, b.remoteTip, b.replaces = ref, tip, tip }

// Landed finds the change for a request in the remote branch.
func (b *Branch) Landed(ctx context.Context, origin marker.Origin) (Change, bool) {
	commit, found := b.landed[origin]
	if !found {
		return Change{}, false
	}
	change := ReadChange(commit)
	// The oldest fetched commit has no parent here.
	change.Files, _ = b.workspace.Repo.ChangedPaths(ctx, commit.ID+"^", commit.ID)
	return change, true
}

// Waiting lists the commits that are not pushed, oldest first.
func (b *Branch) Waiting() []Change { return slices.Clone(b.waiting) }

// Patch renders the commits of changes for git am.
func (b *Branch) Patch(ctx context.Context, changes []Change) (string, error) {
	commits := make([]string, len(changes))
	for i, change := range changes {
		commits[i] = change.Commit
	}
	return b.workspace.Repo.Patch(ctx, commits)
}

// commit records the snapshot that the workspace shows.
func (b *Branch) commit(ctx context.Context, change Change, snapshot git.Snapshot) (Change, error) {
	change.Commit, change.Files = "", snapshot.Changed
	isEmpty := len(snapshot.Changed) == 0 && change.merged == ""
	var err error
	if isEmpty {
		err = b.workspace.Discard(ctx, b.workspace.Head)
	}
	change.Unrestored = union(change.Unrestored, b.workspace.Unrestored())
	if isEmpty {
		return change, err
	}
	message := change.message + change.trailers(change.editor.Secrets)
	if err := b.workspace.Commit(ctx, message, b.author, cmp.Or(change.merged, b.replaces)); err != nil {
		return change, err
	}
	change.Commit, b.replaces = b.workspace.Head, ""
	if change.merged != "" {
		b.target.MergeBase = change.merged
	}
	b.waiting = append(b.waiting, change)
	return change, nil
}
