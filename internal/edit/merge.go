package edit

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"adoagent/internal/safetext"
)

var conflictMarker = regexp.MustCompile(`(?m)^((<{7,}|>{7,}|\|{7,})( .*)?|={7})\r?$`)

// merge brings the target into the branch. The model only resolves what git cannot.
func (a *attempt) merge(ctx context.Context, branch *Branch) error {
	target, err := branch.Target(ctx)
	if err != nil {
		return err
	} else if target.MergeBase == target.Tip {
		a.change.Answer = fmt.Sprintf("This branch has all of %s already, so nothing conflicts.", safetext.Code(target.Name))
		return nil
	}
	merge, err := a.workspace.Merge(ctx, target, branch.author)
	if err != nil {
		return fmt.Errorf("merge %s: %w", target.Name, err)
	}
	a.start, a.snapshot, a.conflicts, a.change.merged = merge.Tree, merge.Snapshot, merge.Conflicts, target.Tip
	summary := "Merged " + safetext.Code(target.Name)
	if len(a.conflicts) == 0 {
		a.change.Answer, a.change.Subject = summary+" without a conflict.", "Merge "+target.Name
		_, refusal, err := a.check(ctx)
		if err != nil || refusal == nil {
			return err
		}
		return refusef("%s merges without a conflict, but %w", target.Name, refusal)
	}
	if a.request.Unasked {
		if err := a.guard(ctx, a.conflicts); err != nil {
			return err
		}
	}
	a.request.Context += mergeContext(target.Name, merge.Messages, a.conflicts)
	if err := a.askModel(ctx); err != nil || a.change.Status != Done {
		return err
	}
	a.change.Subject = "Merge " + target.Name
	a.change.Answer = Paragraphs(a.change.Answer, summary+", with conflicts in:\n"+FileList(a.conflicts))
	return nil
}

func mergeContext(target, messages string, conflicts []string) string {
	return fmt.Sprintf("\norigin/%s has been merged into the work tree for you, and the merge commit is made for you; "+
		"git status does not show the conflicts. Resolve each so that the intent of both sides is kept, remove every "+
		"marker, and mend what else the merge breaks. In a marked place this branch comes first, then the common "+
		"ancestor, then the target. A binary file, or one that a side deleted, has no markers, and is committed as you "+
		"leave it: say what you chose. If the two sides want contradictory things, ask.\n", target) +
		safetext.Tagged("conflicts", strings.Join(conflicts, "\n")) +
		safetext.Tagged("git_output", safetext.Head(messages, keptOutput))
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
