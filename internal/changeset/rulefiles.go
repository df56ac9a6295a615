package changeset

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/git"
	"adoagent/internal/safetext"
)

const maxLinkHops = 8

var (
	errNowhere     = errors.New("the commit has no such file: mend the link, or remove it")
	errCredentials = errors.New("such files usually hold credentials, and are never read: remove the link")
	errExcluded    = errors.New("excludePaths covers it")

	// ruleImport matches @path where it starts a word, without the punctuation of its sentence.
	ruleImport = regexp.MustCompile(`(?:^|\s)(@[\pL\pN_./~-]*[\pL\pN_])`)
)

// ruleImportsIn gives the start and the end of each @path outside code.
func ruleImportsIn(text string) (spans [][]int) {
	for _, match := range ruleImport.FindAllStringSubmatchIndex(safetext.WithoutCode(text), -1) {
		spans = append(spans, match[2:])
	}
	return spans
}

// ruleFiles finds the files that instruction files lead to. It never leaves its commit.
type ruleFiles struct {
	store    *git.Store
	commit   string
	settings config.Review
	// all is listed only when there is something to follow.
	all map[string]git.Entry
}

func (r Range) ruleFiles(settings config.Review) *ruleFiles {
	return &ruleFiles{store: r.Store, commit: r.Target, settings: settings}
}

func (f *ruleFiles) list(ctx context.Context) error {
	if f.all != nil {
		return nil
	}
	entries, err := f.store.Entries(ctx, f.commit)
	if err != nil {
		return err
	}
	f.all = make(map[string]git.Entry, len(entries))
	for _, entry := range entries {
		f.all[entry.Path] = entry
	}
	return nil
}

// follow gives the file that an entry stands for.
func (f *ruleFiles) follow(ctx context.Context, entry git.Entry) (git.Entry, error) {
	if entry.Mode != git.ModeLink {
		return entry, nil
	}
	return f.find(ctx, entry.Path)
}

// find gives the plain file at a path, through any links.
func (f *ruleFiles) find(ctx context.Context, name string) (git.Entry, error) {
	name, err := f.resolve(ctx, name)
	if err != nil {
		return git.Entry{}, err
	}
	if entry, found := f.all[name]; found && entry.Mode != git.ModeSubmodule {
		return entry, nil
	}
	return git.Entry{}, fmt.Errorf("it leads to %s, and %w", name, errNowhere)
}

// resolve replaces each link in a path by its target.
func (f *ruleFiles) resolve(ctx context.Context, name string) (string, error) {
	const longestTarget = 4_096
	if err := f.list(ctx); err != nil {
		return "", err
	}
	for range maxLinkHops + 1 {
		if HoldsCredentials(name) {
			return "", fmt.Errorf("it leads to %s, and %w", name, errCredentials)
		} else if f.settings.Excludes(name) {
			return "", errExcluded
		}
		link := name
		for link != "." && link != "/" && f.all[link].Mode != git.ModeLink {
			link = path.Dir(link)
		}
		if f.all[link].Mode != git.ModeLink {
			return name, nil
		}
		target, err := f.store.Blob(ctx, f.all[link].Blob, longestTarget)
		if err != nil {
			return "", err
		}
		name = path.Join(beside(link, string(target)), name[len(link):])
	}
	return "", fmt.Errorf("it leads through more than %d links, or in a circle: link to the file itself", maxLinkHops)
}

// beside is the path that a file means by a name. An absolute one stays so, and is in no commit.
func beside(file, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(path.Dir(file), name)
}

// inFolder lists the files of the folder that a link leads to, under the link's name.
func (f *ruleFiles) inFolder(ctx context.Context, link string) (entries []git.Entry, err error) {
	folder, err := f.resolve(ctx, link)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(f.all)) {
		if inside, found := strings.CutPrefix(name, folder+"/"); found {
			entries = append(entries, git.Entry{Path: link + "/" + inside, Mode: git.ModeLink})
		}
	}
	if len(entries) == 0 {
		return nil, fmt.Errorf("it leads to %s, and %w", folder, errNowhere)
	}
	return entries, nil
}
