package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const (
	modeFile       = "100644"
	modeExecutable = "100755"
)

func isFileMode(mode string) bool { return mode == modeFile || mode == modeExecutable }

// terminated is the input for a -z option.
func terminated(records []string) string { return strings.Join(records, "\x00") + "\x00" }

// index is what a repository has staged.
type index struct{ repo *Repo }

func (r *Repo) index() index { return index{r} }

// list gives the entries by their paths.
func (x index) list(ctx context.Context) (map[string]Entry, error) {
	out, err := x.repo.run(ctx, "ls-files", "--stage", "-z")
	entries := map[string]Entry{}
	for _, record := range fields(out) {
		header, name, _ := strings.Cut(record, "\t")
		parts := strings.Fields(header)
		entries[name] = Entry{name, parts[0], parts[1]}
	}
	return entries, err
}

// changesSince lists how the index differs from a tree.
func (x index) changesSince(ctx context.Context, tree string, options ...string) ([]FileChange, error) {
	args := []string{"diff-index", "--cached", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", "--diff-filter=u"}
	out, err := x.repo.run(ctx, slices.Concat(args, options, []string{tree, "--"})...)
	if err != nil {
		return nil, err
	}
	return parseChanges(out), nil
}

// reset makes the index hold a tree, and leaves the files alone.
func (x index) reset(ctx context.Context, tree string) error {
	_, err := x.repo.run(ctx, "reset", "--quiet", tree, "--", ".")
	return err
}

func (x index) update(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})
	_, err := x.repo.output(ctx, call{args: args, input: terminated(paths)})
	return err
}

// set writes entries into the index, whatever the work tree holds.
func (x index) set(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	records := make([]string, len(entries))
	for i, entry := range entries {
		records[i] = fmt.Sprintf("%s %s\t%s", entry.Mode, entry.Blob, entry.Path)
	}
	_, err := x.repo.output(ctx, call{args: []string{"update-index", "-z", "--index-info"}, input: terminated(records)})
	return err
}

// hashFiles gives the id that each file has as a blob.
func hashFiles(ctx context.Context, r *Repo, paths []string, options ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var input strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, name := range paths {
		input.WriteString(`"` + quote.Replace(name) + "\"\n")
	}
	args := append([]string{"hash-object", "--stdin-paths"}, options...)
	out, err := r.output(ctx, call{args: args, input: input.String()})
	return strings.Fields(out), err
}
