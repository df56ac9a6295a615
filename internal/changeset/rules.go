package changeset

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"adoagent/internal/config"
	"adoagent/internal/diff"
	"adoagent/internal/git"
	"adoagent/internal/parallel"
)

const scopedRules = ".github/instructions"

var (
	frontMatter = regexp.MustCompile(`(?s)^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)`)
	globInList  = regexp.MustCompile(`(?:[^,{]|\{[^}]*\})+`)
	// People leave a glob unquoted, although YAML reads a leading star as an alias.
	unquotedGlob = regexp.MustCompile(`(?m)^(applyTo:[ \t]*)(\*.*?)[ \t]*$`)
)

// Rules reads the instruction files that apply to the change. They come from the target branch, so
// that a pull request cannot rewrite its own.
func (c *Change) Rules(ctx context.Context, settings config.Review) (string, error) {
	entries, err := c.Store.Entries(ctx, c.Target, rulePaths(c.Files)...)
	problems := []error{err}
	var rules strings.Builder
	for _, entry := range entries {
		scoped := strings.HasPrefix(entry.Path, scopedRules+"/")
		isOtherFile := scoped && !strings.HasSuffix(entry.Path, ".instructions.md")
		if isOtherFile || entry.Mode == git.ModeLink || settings.Excludes(entry.Path) {
			continue
		}
		text, err := readText(ctx, c.Store, entry)
		if err == nil {
			text, err = diff.Document(text)
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("read %s of the target branch: %w", entry.Path, err))
			continue
		}
		scope := ""
		if scoped {
			var globs []string
			if text, globs = readScope(text); !anyMatches(c.Files, globs) {
				continue
			}
			scope = ", for " + strings.Join(globs, ", ")
		}
		fmt.Fprintf(&rules, "From %s%s:\n%s\n\n", entry.Path, scope, strings.TrimSpace(text))
	}
	return rules.String(), parallel.Distinct(problems)
}

// rulePaths lists where instructions for the files may be: at the top, and in each folder above a file.
func rulePaths(files []*File) []string {
	const maxPaths = 300 // They go on one command line.
	paths := []string{"AGENTS.md", ".github/copilot-instructions.md", scopedRules}
	for _, file := range files {
		for dir := path.Dir(file.Path); dir != "." && len(paths) < maxPaths; dir = path.Dir(dir) {
			if slices.Contains(paths, dir+"/AGENTS.md") {
				break // The folders above it are listed too.
			}
			paths = append(paths, dir+"/AGENTS.md")
		}
	}
	return paths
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
