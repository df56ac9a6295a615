package edit

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

var conflictMarker = regexp.MustCompile(`(?m)^((<{7,}|>{7,}|\|{7,})( .*)?|={7})\r?$`)

// mergeForModel starts again with a merge, for a request that turned out to need one.
func (a *attempt) mergeForModel(ctx context.Context) error {
	a.request.MergesTarget, a.request.mayMerge, a.request.Doubtful = true, false, false
	a.change = Change{Cost: a.change.Cost, Accepted: true}
	if err := a.workspace.Discard(ctx, a.start); err != nil {
		return err
	}
	return a.merge(ctx, true)
}

// merge brings the target into the branch. The model resolves what git cannot, and with asksMore it has its turn in
// any case, since the request has words of its own.
func (a *attempt) merge(ctx context.Context, asksMore bool) error {
	target, err := a.branch.Target(ctx)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("This branch has all of %s already, so nothing conflicts.", safetext.Code(target.Name))
	if target.MergeBase != target.Tip {
		if summary, err = a.mergeIn(ctx, target); err != nil {
			return err
		}
	}
	if asksMore || len(a.conflicts) > 0 {
		a.request.Text += "\n\n" + mergeInstructions(target.Name, len(a.conflicts) > 0)
		err = a.askModel(ctx)
	} else if a.hasCommit() {
		var refusal error
		if _, refusal, err = a.check(ctx); err == nil && refusal != nil {
			err = refusef("%s merges without a conflict, but %w", target.Name, refusal)
		}
	}
	if a.change.Status == Done {
		a.change.Answer, a.change.Subject = Paragraphs(a.change.Answer, summary), "Merge "+target.Name
	}
	return err
}

// mergeIn shows the merge in the work tree, and sums it up for the reply.
func (a *attempt) mergeIn(ctx context.Context, target git.Target) (summary string, err error) {
	merge, err := a.workspace.Merge(ctx, target, a.branch.author)
	if err != nil {
		return "", fmt.Errorf("merge %s: %w", target.Name, err)
	}
	a.start, a.snapshot, a.conflicts, a.change.merged = merge.Tree, merge.Snapshot, merge.Conflicts, target.Tip
	if summary = "Merged " + safetext.Code(target.Name); len(a.conflicts) == 0 {
		return summary + " without a conflict.", nil
	}
	a.request.Context += safetext.Tagged("conflicts", safetext.Head(merge.Messages, keptOutput)+"\n\nThe files:\n"+
		strings.Join(a.conflicts, "\n"))
	if a.request.Unasked {
		err = a.guard(ctx, a.conflicts)
	}
	return summary + ", with conflicts in:\n" + FileList(a.conflicts), err
}

func mergeInstructions(target string, hasConflicts bool) string {
	merged := "(origin/" + target + " has been merged into the work tree for you, and any merge commit is made for you. "
	if !hasConflicts {
		return merged + "Nothing conflicts. Do what else was asked, if anything.)"
	}
	return merged + "The files that conflict are named above; git status shows them as staged. Resolve each so that " +
		"the intent of both sides is kept, remove every marker, and mend what else the merge breaks. In a marked place " +
		"this branch comes first, then the common ancestor, then the target. A binary file, or one that a side deleted, " +
		"has no markers, and is committed as you leave it: say what you chose. " +
		"If the two sides want contradictory things, ask.)"
}

// filesWithMarkers lists the files of a merge that have a conflict marker which neither side had.
func (a *attempt) filesWithMarkers(ctx context.Context) (marked []string, err error) {
	if len(a.conflicts) == 0 {
		return nil, nil
	}
	edited, err := a.edited(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range union(edited, a.conflicts) {
		content, err := a.workspace.ReadFile(name)
		if err != nil {
			return nil, fmt.Errorf("look for conflict markers in %s: %w", name, err)
		}
		side := func(commit string) []byte { return a.workspace.Repo.Show(ctx, commit, name) }
		now := countMarkers(content)
		if now > 0 && now > countMarkers(side(a.workspace.Head))+countMarkers(side(a.change.merged)) {
			marked = append(marked, name)
		}
	}
	return marked, nil
}

func countMarkers(content []byte) int { return len(conflictMarker.FindAllIndex(content, -1)) }
