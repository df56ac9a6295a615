package changeset

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"adoagent/internal/config"
	"adoagent/internal/git"
	"adoagent/internal/parallel"
)

const (
	scopedRules = ".github/instructions"

	maxImportDepth, maxImports, maxImportedBytes = 5, 50, 1 << 20
)

var errManyImports = errors.New("imports go at most 5 deep, and to 50 files of 1 MiB in all: import less")

var (
	frontMatter = regexp.MustCompile(`(?s)^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)`)
	globInList  = regexp.MustCompile(`(?:[^,{]|\{[^}]*\})+`)
	// People leave a glob unquoted, although YAML reads a leading star as an alias.
	unquotedGlob = regexp.MustCompile(`(?m)^(applyTo:[ \t]*)(\*.*?)[ \t]*$`)
)

// Rules reads the instruction files that apply to the change. They come from the target branch, so
// that a pull request cannot rewrite its own.
func (c *Change) Rules(ctx context.Context, settings config.Review) (string, error) {
	paths := append([]string{"AGENTS.md", "CLAUDE.md", ".github"}, folderRulePaths(c.Files)...)
	return c.readRules(ctx, paths, c.Files, settings)
}

// FolderRules reads the rules of each folder above these files, from the target. It leaves out the instruction files
// at the top of the repository, which the Copilot CLI reads by itself.
func (r Range) FolderRules(ctx context.Context, files []FileDiff, settings config.Review) (string, error) {
	changed := make([]*File, len(files))
	for i, file := range files {
		changed[i] = &File{Path: file.Path}
	}
	paths := folderRulePaths(changed)
	if len(paths) == 0 {
		return "", nil
	}
	return r.readRules(ctx, paths, changed, settings)
}

// folderRulePaths lists where instructions may be in the folders above the files.
func folderRulePaths(files []*File) (paths []string) {
	const maxPaths = 600
	for _, file := range files {
		for dir := path.Dir(file.Path); dir != "." && len(paths) < maxPaths; dir = path.Dir(dir) {
			if slices.Contains(paths, dir+"/AGENTS.md") {
				break // The folders above it are listed too.
			}
			paths = append(paths, dir+"/AGENTS.md", dir+"/CLAUDE.md")
		}
	}
	return paths
}

func (r Range) readRules(ctx context.Context, paths []string, changed []*File, settings config.Review) (string, error) {
	book := rulebook{files: r.ruleFiles(settings), changed: changed, has: map[string]bool{}}
	entries, err := r.Store.Entries(ctx, r.Target, paths...)
	if err != nil {
		return "", fmt.Errorf("list the rules of the target branch: %w", err)
	}
	slices.SortFunc(entries, func(a, b git.Entry) int { return strings.Compare(a.Path, b.Path) })
	for _, entry := range book.withLinkedFolders(ctx, entries) {
		dir, name := path.Split(entry.Path)
		isAgentsFile := func(other git.Entry) bool { return other.Path == dir+"AGENTS.md" }
		switch {
		case settings.Excludes(entry.Path), name == "CLAUDE.md" && slices.ContainsFunc(entries, isAgentsFile):
		case isScoped(entry.Path), entry.Path == ".github/copilot-instructions.md",
			entry.Path != ".github" && slices.Contains(paths, entry.Path):
			book.note(entry.Path, book.add(ctx, entry))
		}
	}
	return book.text.String(), parallel.Distinct(book.problems)
}

func isScoped(name string) bool {
	return strings.HasPrefix(name, scopedRules+"/") && strings.HasSuffix(name, ".instructions.md")
}

// rulebook collects the text of instruction files, and of the files that they import, each once.
type rulebook struct {
	files   *ruleFiles
	changed []*File

	text     strings.Builder
	has      map[string]bool
	problems []error
	// imports and importedBytes count towards the limits.
	imports, importedBytes int
}

// note keeps a problem. What the team has excluded is none.
func (b *rulebook) note(subject string, err error) {
	if err != nil && !errors.Is(err, errExcluded) {
		b.problems = append(b.problems, fmt.Errorf("read %s of the target branch: %w", subject, err))
	}
}

// withLinkedFolders replaces a link in the place of a folder of instructions by the files that it leads to.
func (b *rulebook) withLinkedFolders(ctx context.Context, entries []git.Entry) []git.Entry {
	for _, folder := range []string{".github", scopedRules} {
		isLink := func(entry git.Entry) bool { return entry.Path == folder && entry.Mode == git.ModeLink }
		if at := slices.IndexFunc(entries, isLink); at >= 0 {
			inside, err := b.files.inFolder(ctx, folder)
			b.note(folder, err)
			entries = slices.Concat(entries[:at], inside, entries[at+1:])
		}
	}
	return entries
}

func (b *rulebook) add(ctx context.Context, entry git.Entry) error {
	file, err := b.files.follow(ctx, entry)
	if err != nil || b.has[file.Path] {
		return err
	}
	text, err := readDocument(ctx, b.files.store, file)
	if err != nil {
		return err
	}
	source := entry.Path
	if isScoped(entry.Path) {
		var globs []string
		if text, globs = readScope(text); !anyMatches(b.changed, globs) {
			return nil
		}
		source += ", for " + strings.Join(globs, ", ")
	} else if file.Path != entry.Path && path.Dir(entry.Path) != "." {
		defer delete(b.has, file.Path) // Another folder may link to the same rules, which then hold there too.
	}
	b.write(ctx, source, file.Path, text, 0)
	return nil
}

// write adds a file's text, and then what it imports.
func (b *rulebook) write(ctx context.Context, source, file, text string, depth int) {
	b.has[file] = true
	fmt.Fprintf(&b.text, "From %s:\n%s\n\n", source, strings.TrimSpace(text))
	for _, span := range ruleImportsIn(text) {
		name := text[span[0]+len("@") : span[1]]
		b.note("@"+name+" in "+file, b.addImport(ctx, file, name, depth+1))
	}
}

func (b *rulebook) addImport(ctx context.Context, from, name string, depth int) error {
	if strings.HasPrefix(name, "~") {
		return nil // It is in one person's home folder, and no rule of the team.
	}
	file, err := b.files.find(ctx, beside(from, name))
	// People, packages and annotations are written with the same sign.
	isSurelyFile := strings.HasPrefix(name, ".") || strings.EqualFold(path.Ext(name), ".md")
	switch {
	case err != nil && !isSurelyFile && errors.Is(err, errNowhere):
		return nil
	case err != nil || b.has[file.Path]:
		return err
	case depth > maxImportDepth || b.imports >= maxImports || b.importedBytes > maxImportedBytes:
		return errManyImports
	}
	text, err := readDocument(ctx, b.files.store, file)
	if err != nil {
		return err
	}
	if b.imports, b.importedBytes = b.imports+1, b.importedBytes+len(text); b.importedBytes > maxImportedBytes {
		return errManyImports
	}
	b.write(ctx, file.Path+", which "+from+" imports", file.Path, text, depth)
	return nil
}

// readScope splits a path-scoped file into its text and the globs that it applies to in a review.
func readScope(text string) (body string, globs []string) {
	match := frontMatter.FindStringSubmatch(text)
	if match == nil {
		return text, nil
	}
	var header struct {
		ApplyTo      yaml.Node `yaml:"applyTo"`
		ExcludeAgent string    `yaml:"excludeAgent"`
	}
	_ = yaml.Unmarshal([]byte(unquotedGlob.ReplaceAllString(match[1], "$1'$2'")), &header) // What can be read counts.
	if header.ExcludeAgent == "code-review" {
		return text, nil
	}
	for _, node := range append(header.ApplyTo.Content, &header.ApplyTo) {
		for _, glob := range globInList.FindAllString(node.Value, -1) {
			globs = append(globs, strings.TrimPrefix(strings.TrimSpace(glob), "/"))
		}
	}
	return text[len(match[0]):], globs
}

func anyMatches(files []*File, globs []string) bool {
	for _, file := range files {
		for _, glob := range globs {
			if matched, _ := doublestar.Match(glob, file.Path); matched {
				return true
			}
		}
	}
	return false
}
