package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	folderName = regexp.MustCompile(`^\w[\w.-]*$`)
	commitID   = regexp.MustCompile(`^[0-9a-fA-F]{40}$`)
)

// reviewCase is one change to review.
type reviewCase struct {
	ID string `json:"id"`
	commits
	label
}

// commits names a change. An empty Base stands for the first parent of Head.
type commits struct {
	Repo string `json:"repo"`
	Base string `json:"base"`
	Head string `json:"head"`
}

// label is the defect that a change is known to have. Defect is empty if none is known.
type label struct {
	File   string `json:"file"`
	Defect string `json:"defect"`
}

// readCases returns the cases of a file, or those of them that only names.
func readCases(path string, only []string) ([]reviewCase, error) {
	cases, err := readJSON[[]reviewCase](path)
	if err != nil {
		return nil, err
	} else if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no cases: add one", path)
	}
	// Some file systems take two ids that differ only in case for one folder.
	seen := map[string]bool{}
	for i, c := range cases {
		problem := c.problem()
		if seen[strings.ToLower(c.ID)] {
			problem = "an id that no other case has"
		}
		if problem != "" {
			return nil, fmt.Errorf("%s: case %d (%q) needs %s", path, i+1, c.ID, problem)
		}
		seen[strings.ToLower(c.ID)] = true
	}
	for _, id := range only {
		if !hasCase(cases, id) {
			return nil, fmt.Errorf("%s has no case %q: check --only", path, id)
		}
	}
	return slices.DeleteFunc(cases, func(c reviewCase) bool { return len(only) > 0 && !slices.Contains(only, c.ID) }), nil
}

func hasCase(cases []reviewCase, id string) bool {
	return slices.ContainsFunc(cases, func(c reviewCase) bool { return c.ID == id })
}

// problem says what the case lacks, or is empty.
func (c reviewCase) problem() string {
	switch {
	case !folderName.MatchString(c.ID):
		return "an id of letters, digits, dots and dashes"
	case c.Repo == "":
		return "a repo"
	case !commitID.MatchString(c.Head):
		return "a head with all 40 digits of a commit"
	case c.Base != "" && !commitID.MatchString(c.Base):
		return "a base with all 40 digits of a commit, or none"
	}
	return ""
}
