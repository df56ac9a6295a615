package changeset

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/diff"
)

// The limits of what is shown around the changes of one file.
const (
	maxAltered = 20
	// maxFunctionLines is the length up to which a function is shown whole, and maxWholeLines is for all of them.
	maxFunctionLines = 50
	maxWholeLines    = 200
)

// lineRange is some lines of the new file, counted from 1.
type lineRange struct{ first, last int }

// altered finds the declarations of the old file that a comparison touches, first those whose own line changed or
// went. It also finds the short functions of the new file that hold a change.
func altered(file string, lines []diff.Line) (declarations []Declaration, functions []lineRange) {
	language := languageOf(file)
	if !language.isCode() {
		return distinct(alteredKeys(file, lines)), nil
	}
	oldLines, newLines := side(lines, true), side(lines, false)
	before, after := newOutline(language, file, oldLines), newOutline(language, file, newLines)
	isAdded := func(index int) bool { return newLines[index].Op == diff.Added }
	room := maxWholeLines
	for _, line := range lines {
		switch line.Op {
		case diff.Same:
			continue
		case diff.Removed:
			declarations = append(declarations, before.touchedBy(line.Old-1, line.Op, func(int) bool { return false })...)
			// Where a declaration went, the line above belongs to another.
			if before.scopeOf(line.Old-1).start == line.Old-1 || !before.saysSomething(line.Old-1) {
				continue
			}
		case diff.Added:
			declarations = append(declarations, after.touchedBy(line.New-1, line.Op, isAdded)...)
			if !after.saysSomething(line.New - 1) {
				continue
			}
		}
		if in := after.scopeOf(line.New - 1); in.kind == aFunction {
			function := lineRange{in.start + 1, after.last[in.start] + 1}
			isShort := function.last-function.first < min(maxFunctionLines, room)
			if isShort && line.New <= function.last && !slices.Contains(functions, function) {
				functions, room = append(functions, function), room-(function.last-function.first+1)
			}
		}
	}
	return distinct(declarations), functions
}

// distinct keeps one of each declaration, up to the limit. It copies the names, so that the file's text can be freed.
func distinct(all []Declaration) (kept []Declaration) {
	slices.SortStableFunc(all, func(a, b Declaration) int { return cmp.Compare(oneIf(b.rewritten), oneIf(a.rewritten)) })
	for _, d := range all {
		isSame := func(other Declaration) bool { return other.Name == d.Name && other.owner == d.owner }
		if len(kept) < maxAltered && len(d.Name) > 2 && !slices.ContainsFunc(kept, isSame) {
			d.Name, d.owner = strings.Clone(d.Name), strings.Clone(d.owner)
			kept = append(kept, d)
		}
	}
	return kept
}

// withFunctions keeps the changed lines with their context, and all lines of some functions.
func withFunctions(lines []diff.Line, functions []lineRange) []diff.Line {
	isNear := map[[2]int]bool{}
	for _, line := range diff.Around(lines, contextLines, diff.Changed) {
		isNear[[2]int{line.Old, line.New}] = true
	}
	return diff.Around(lines, 0, func(line diff.Line) bool {
		holdsLine := func(f lineRange) bool { return f.first <= line.New && line.New <= f.last }
		return isNear[[2]int{line.Old, line.New}] || slices.ContainsFunc(functions, holdsLine)
	})
}

var (
	settingsFile = regexp.MustCompile(`^\.(jsonc?|ya?ml|toml|ini|cfg|conf|config|properties|env)$`)
	settingKey   = regexp.MustCompile(`^\s*(?:<add\s+(?:key|name)=|- )?["']?([\pL_][\w.-]*)(?:["']?\s*[:=]|"\s+\w+=)`)
)

// alteredKeys lists the keys of a configuration file whose line changed or went.
func alteredKeys(file string, lines []diff.Line) (keys []Declaration) {
	if !settingsFile.MatchString(strings.ToLower(path.Ext(file))) {
		return nil
	}
	type section struct {
		name  string
		depth int
	}
	sections := []section{{depth: -1}}
	for _, line := range side(lines, true) {
		key := section{captured(settingKey, line.Text), indentation(line.Text)}
		if key.name == "" {
			continue
		}
		for sections[len(sections)-1].depth >= key.depth {
			sections = sections[:len(sections)-1]
		}
		if owner := sections[len(sections)-1].name; line.Op == diff.Removed {
			keys = append(keys, Declaration{Name: key.name, kind: aKey, path: file, owner: owner, rewritten: true})
		}
		sections = append(sections, key)
	}
	return keys
}
