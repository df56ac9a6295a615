package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"adoagent/internal/config"
	"adoagent/internal/report"
)

// verification is what became of a case's planted findings.
type verification struct {
	outcome
	Planted []plantedFinding `json:"planted"`
}

// verify is the command of that name.
func (e *evaluation) verify(ctx context.Context, cases []reviewCase) error {
	planted, err := e.plantedFindings()
	if err != nil {
		return err
	}
	cases = slices.DeleteFunc(cases, func(c reviewCase) bool { return planted[c.ID] == nil })
	if len(cases) == 0 {
		return fmt.Errorf("%s has no finding for these cases: add some, or check --only", e.plantedFile)
	}
	// A finding that is held back for its severity would look like one that was dropped.
	e.modelFlags = append(e.modelFlags, "--min-severity=info")
	r, err := e.newReviewer(ctx)
	if err != nil {
		return err
	} else if r.model.Provider == config.Copilot {
		return errors.New("findings cannot be planted in the Copilot CLI's answers: choose another --ai-provider")
	}
	err = e.each(ctx, cases, func(c reviewCase) error {
		if done, err := e.results.verification(c, planted[c.ID]); err == nil {
			e.log.Infof("%s: already verified, by %s.", c.ID, done.Reviewer)
			return nil
		}
		e.log.Infof("%s: verifying.", c.ID)
		dir, p := e.results.verificationDir(c), &planter{findings: planted[c.ID]}
		v := verification{r.review(ctx, c, dir, p), p.findings}
		if err := p.unverified(); err != nil {
			v.Failure = cmp.Or(v.Failure, err.Error())
		}
		if err := writeJSON(filepath.Join(dir, resultFile), v); err != nil {
			return err
		}
		_, err := e.results.verification(c, p.findings)
		return err
	})
	return errors.Join(err, e.printVerifications(cases, planted))
}

func (e *evaluation) plantedFindings() (map[string][]plantedFinding, error) {
	if e.plantedFile == "" {
		return nil, errors.New("name the file of planted findings with --planted")
	}
	planted, plantedErr := readPlanted(e.plantedFile)
	all, err := readCases(e.casesFile, nil)
	for id := range planted {
		if err == nil && !hasCase(all, id) {
			err = fmt.Errorf("%s has no case %q: check %s", e.casesFile, id, e.plantedFile)
		}
	}
	return planted, cmp.Or(plantedErr, err)
}

// verification returns the complete verification of just these findings, or why there is none.
func (r results) verification(c reviewCase, planted []plantedFinding) (verification, error) {
	v, err := readJSON[verification](filepath.Join(r.verificationDir(c), resultFile))
	switch {
	case err != nil || v.Commits != c.commits || !reflect.DeepEqual(v.Planted, planted):
		return v, errors.New("not verified")
	case v.Failure != "":
		return v, errors.New("failed: " + v.Failure)
	}
	return v, nil
}

// kept counts the true findings that verification kept, or the false ones.
func (v verification) kept(truth bool) (kept ratio) {
	for _, planted := range v.Planted {
		if *planted.True != truth {
			continue
		}
		kept.whole++
		if slices.ContainsFunc(v.Review.Findings, func(f report.Finding) bool { return f.Title == planted.Title }) {
			kept.part++
		}
	}
	return kept
}

func (e *evaluation) printVerifications(cases []reviewCase, planted map[string][]plantedFinding) error {
	rows := []string{"Case\tTrue kept\tFalse kept\tPrompt tokens\tRequests"}
	addRow := func(name string, keptTrue, keptFalse ratio, used report.Usage) {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%d\t%d", name, keptTrue, keptFalse, used.InputTokens, used.Requests))
	}
	var allTrue, allFalse ratio
	var usage report.Usage
	var notes []string
	for _, c := range cases {
		v, err := e.results.verification(c, planted[c.ID])
		if err != nil {
			rows, notes = append(rows, c.ID+"\tno result\t\t\t"), append(notes, fmt.Sprintf("%s: %v", c.ID, err))
			continue
		}
		addRow(c.ID, v.kept(true), v.kept(false), v.Review.Usage)
		allTrue, allFalse = allTrue.plus(v.kept(true)), allFalse.plus(v.kept(false))
		usage, notes = addUsage(usage, v.Review.Usage), append(notes, "Verified by "+v.Reviewer+".")
	}
	addRow("All", allTrue, allFalse, usage)
	return writeTable(e.stdout, rows, notes)
}
