package changeset

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

// maxTemplate is in bytes. It is ample, since a description holds 4,000 characters.
const maxTemplate = 16_000

// PullRequestTemplate is the template that Azure Repos offers for a pull request into targetRef, or empty if there is
// none. Templates count only on the default branch, which is fetched if the store lacks it.
func PullRequestTemplate(ctx context.Context, store *git.Store, targetRef string) (string, error) {
	entry, err := findTemplate(ctx, store, templatePaths(targetRef))
	if err != nil {
		return "", fmt.Errorf("look for the pull request template: %w", err)
	}
	text, err := readDocument(ctx, store, entry)
	if err != nil {
		return "", fmt.Errorf("read the pull request template %s: %w", entry.Path, err)
	}
	return safetext.Head(text, maxTemplate), nil
}

// templatePaths lists where a template may be, in lower case and in the order of the search. The template of a branch
// also serves the branches below it, and comes before the default one.
func templatePaths(targetRef string) (paths []string) {
	var names []string
	branch := strings.ToLower(strings.TrimPrefix(targetRef, "refs/heads/"))
	for levels := strings.Split(branch, "/"); len(levels) > 0; levels = levels[:len(levels)-1] {
		names = append(names, "pull_request_template/branches/"+strings.Join(levels, "/"))
	}
	for _, name := range append(names, "pull_request_template") {
		for _, folder := range []string{".azuredevops", ".vsts", "docs", ""} {
			paths = append(paths, path.Join(folder, name+".md"), path.Join(folder, name+".txt"))
		}
	}
	return paths
}

// findTemplate picks the first of the paths that the default branch has, in any letter case. The entry is zero if it
// has none.
func findTemplate(ctx context.Context, store *git.Store, paths []string) (git.Entry, error) {
	tip, err := store.DefaultTip(ctx)
	if errors.Is(err, git.ErrNoBranch) {
		return git.Entry{}, nil
	} else if err != nil {
		return git.Entry{}, err
	}
	if err := store.Need(ctx, tip); err != nil {
		return git.Entry{}, err
	}
	// Git cannot list paths without regard to case, and the whole tree may be huge.
	top, err := store.TopNames(ctx, tip)
	top = slices.DeleteFunc(top, func(name string) bool {
		leadsTo := func(wanted string) bool { return strings.HasPrefix(wanted+"/", strings.ToLower(name)+"/") }
		return !slices.ContainsFunc(paths, leadsTo)
	})
	if err != nil || len(top) == 0 {
		return git.Entry{}, err
	}
	entries, err := store.Entries(ctx, tip, top...)
	for _, wanted := range paths {
		for _, entry := range entries {
			if isPlainFile(entry) && strings.EqualFold(entry.Path, wanted) {
				return entry, nil
			}
		}
	}
	return git.Entry{}, err
}

// readDocument reads a text that a person wrote for others to follow.
func readDocument(ctx context.Context, store *git.Store, entry git.Entry) (string, error) {
	text, err := readText(ctx, store, entry)
	if reason := whyUnread(err); reason != "" {
		return "", fmt.Errorf("it is %s: save it as a short text in UTF-8", reason)
	} else if err != nil {
		return "", err
	}
	text, err = diff.Document(text)
	return strings.TrimSpace(text), err
}
