package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// RulesFile holds the rules that people have asked to be remembered.
const RulesFile = ".github/instructions/adoagent.instructions.md"

// forAllPaths is the front matter without which an instruction file applies to nothing.
const forAllPaths = "---\napplyTo: \"**\"\n---\n\n"

// ruleStart matches what parts one rule from the next: the start of a list item, a heading, or a paragraph.
var ruleStart = regexp.MustCompile(`(?m)^(?:[-*+]|\d+[.)])[ \t]+|^(?:#|---).*$|\n\r?\n\b`)

// remember adds the request's rule to the team's file. No model is asked.
func (a *attempt) remember(ctx context.Context) error {
	before, err := a.workspace.ReadFile(RulesFile)
	if err != nil {
		return fmt.Errorf("read %s: %w", RulesFile, err)
	} else if before == nil {
		before = a.workspace.Repo.Show(ctx, a.start, RulesFile) // A sparse checkout may lack it.
	}
	after, err := withRule(string(before), a.request.Rule)
	if err != nil {
		return err
	} else if after == string(before) {
		a.change.Answer = "`" + RulesFile + "` has this rule already."
		return nil
	}
	if err := writeRules(a.workspace.Repo.Dir, after); err != nil {
		return fmt.Errorf("write %s: %w", RulesFile, err)
	}
	if a.snapshot, err = a.workspace.Snapshot(ctx, new(repairer).repair); err != nil {
		return err
	} else if !slices.Contains(a.snapshot.Changed, RulesFile) {
		return refusef("a commit cannot hold %s: see that git does not ignore it", RulesFile)
	}
	a.change.Subject = "Remember a rule"
	a.change.Answer = "The rule is written down. Reviews keep to it once this pull request is merged."
	if err := a.guard(ctx, a.snapshot.Changed); err != nil {
		return err
	}
	_, refusal, err := a.check(ctx)
	return errors.Join(refusal, err)
}

// writeRules writes through no link, since that would change another file than the reply names.
func writeRules(checkout, content string) error {
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer root.Close()
	for name := RulesFile; name != "."; name = path.Dir(name) {
		if info, err := root.Lstat(name); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return refusef("%s is a symbolic link: add the rule by hand where it leads", name)
		}
	}
	if err := root.MkdirAll(path.Dir(RulesFile), 0o755); err != nil {
		return err
	}
	return root.WriteFile(RulesFile, []byte(content), 0o644)
}

// withRule appends a rule as a list item, in the file's encoding and with its line ends, unless the file has it.
func withRule(content, rule string) (string, error) {
	saved, isText := decode(content)
	if !isText || !utf8.ValidString(saved.text) {
		return "", refusef("%s is neither UTF-8 nor UTF-16, so no review can read it: save it as UTF-8", RulesFile)
	}
	lineEnd := "\n"
	if 2*strings.Count(saved.text, "\r\n") > strings.Count(saved.text, "\n") {
		lineEnd = "\r\n"
	}
	if !strings.HasPrefix(saved.text, "---") {
		saved.text = strings.ReplaceAll(forAllPaths, "\n", lineEnd) + saved.text
	}
	item := "- " + strings.ReplaceAll(strings.TrimPrefix(rule, "- "), "\n", lineEnd+"  ") + lineEnd
	if hasRule(saved.text, item) {
		return saved.encode()
	}
	if !strings.HasSuffix(saved.text, "\n") {
		saved.text += lineEnd
	}
	saved.text += item
	return saved.encode()
}

// hasRule overlooks letter case, spacing and a full stop.
func hasRule(text, item string) bool {
	plain := func(rule string) string { return strings.TrimRight(strings.Join(strings.Fields(rule), " "), ".!。") }
	wanted := plain(strings.TrimPrefix(item, "- "))
	isIt := func(rule string) bool { return strings.EqualFold(plain(rule), wanted) }
	return slices.ContainsFunc(ruleStart.Split(text, -1), isIt)
}
