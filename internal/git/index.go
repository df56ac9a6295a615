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

// index lists the index by path.
func (r *Repo) index(ctx context.Context) (map[string]Entry, error) {
	out, err := r.run(ctx, "ls-files", "--stage", "-z")
	entries := map[string]Entry{}
	for _, record := range fields(out) {
		header, name, _ := strings.Cut(record, "\t")
		parts := strings.Fields(header)
		entries[name] = Entry{name, parts[0], parts[1]}
	}
	return entries, err
}

// staged lists how the index differs from a tree.
func (r *Repo) staged(ctx context.Context, tree string, options ...string) ([]FileChange, error) {
	args := []string{"diff-index", "--cached", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none", "--diff-filter=u"}
	out, err := r.run(ctx, slices.Concat(args, options, []string{tree, "--"})...)
	if err != nil {
		return nil, err
	}
	return parseChanges(out), nil
}

// resetIndex makes the index hold a tree, and leaves the files alone.
func (r *Repo) resetIndex(ctx context.Context, tree string) error {
	_, err := r.run(ctx, "reset", "--quiet", tree, "--", ".")
	return err
}

func (r *Repo) updateIndex(ctx context.Context, paths []string, options ...string) error {
	if len(paths) == 0 {
		return nil
	}
	args := slices.Concat([]string{"update-index"}, options, []string{"-z", "--stdin"})
	_, err := r.output(ctx, call{args: args, input: terminated(paths)})
	return err
}

// setEntries writes entries into the index, whatever the work tree holds.
func (r *Repo) setEntries(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	records := make([]string, len(entries))
	for i, entry := range entries {
		records[i] = fmt.Sprintf("%s %s\t%s", entry.Mode, entry.Blob, entry.Path)
	}
	_, err := r.output(ctx, call{args: []string{"update-index", "-z", "--index-info"}, input: terminated(records)})
	return err
}

// hashFiles gives the id that each file has as a blob.
func (r *Repo) hashFiles(ctx context.Context, paths []string, options ...string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	var input strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, name := range paths {
		input.WriteString(`"` + quote.Replace(name) + "\"\n")
	}
	out, err := r.output(ctx, call{args: append([]string{"hash-object", "--stdin-paths"}, options...), input: input.String()})
	return strings.Fields(out), err
}
