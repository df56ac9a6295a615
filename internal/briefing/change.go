package briefing

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"adoagent/internal/changeset"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

const maxListedFiles = 5_000

func (b *Briefer) pullRequest() (p part) {
	if b.pr.ID == 0 {
		return p
	}
	text := fmt.Sprintf("Title: %s\nSource branch: %s\nTarget branch: %s\n\n%s",
		b.pr.Title, branchName(b.pr.SourceBranch), branchName(b.pr.TargetBranch), b.pr.Description)
	p.add("pull-request.md", fmt.Sprintf("pull request %d, which you work on.", b.pr.ID), section{"pull_request", text})
	p.files[0].alwaysShown = true
	return p
}

func branchName(ref string) string { return strings.TrimPrefix(ref, "refs/heads/") }

// fromCheckout reads all that comes from git: the change, the team's standards and the template.
func (b *Briefer) fromCheckout(ctx context.Context, o Occasion) (p part) {
	if o.Checkout == nil {
		return b.standards(ctx, o, nil)
	}
	ctx, cancel := withTimeLimit(ctx, b.timeLimit)
	defer cancel()
	store, err := o.Checkout.StoreFor(ctx, b.repo.Machine.TempDir, o.Base, o.Head)
	if err != nil {
		p.failed("The change", err)
		return joined(b.standards(ctx, o, nil), p)
	}
	defer store.Close()

	var template part
	var reads sync.WaitGroup
	reads.Go(func() { template = b.template.get(func() part { return b.readTemplate(ctx, o, store) }) })
	p = joined(b.standards(ctx, o, store), b.change(ctx, o, store))
	reads.Wait()
	return joined(template, p)
}

// change gives the changed files, their diff, and the rules of their folders.
func (b *Briefer) change(ctx context.Context, o Occasion, store *git.Store) (p part) {
	if o.Base == "" {
		if b.pr.ID != 0 {
			p.lack("The pull request's diff is left out, since its merge base is not known.")
		}
		return p
	}
	// The merge base is on the target branch, so a change cannot rewrite the rules that come from there.
	commits := changeset.Range{Store: store, Base: o.Base, Head: o.Head, Target: o.Base}
	files, err := commits.Overview(ctx, b.repo.Settings.Review)
	p.failed("Some or all of the diff", err)
	rules, err := commits.FolderRules(ctx, files, b.repo.Settings.Review)
	p.failed("The rules of the changed folders", err)
	p.add("folder-rules.md", "the team's rules for the changed folders, which your change should keep to.",
		section{"folder_rules", safetext.Head(rules, maxRules)})

	var list, diff strings.Builder
	for i, f := range files {
		name := f.Path
		if len(f.Notes) > 0 {
			name += " (" + strings.Join(f.Notes, "; ") + ")"
		}
		if i < maxListedFiles {
			fmt.Fprintln(&list, name)
		}
		if f.Text != "" {
			fmt.Fprintf(&diff, "File: %s\n%s\n", name, f.Text)
		}
	}
	if more := len(files) - maxListedFiles; more > 0 {
		fmt.Fprintf(&list, "… and %d more files\n", more)
	}
	p.add("changed-files.txt", "the files that the branch has changed so far.", section{"changed_files", list.String()})
	p.add("diff.txt", fmt.Sprintf("the branch's diff, from its merge base %.12s to %.12s. Each line starts with +, - or "+
		"a space, and its number.", o.Base, o.Head), section{"diff", diff.String()})
	return p
}
