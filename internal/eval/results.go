package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"adoagent/internal/report"
)

// The files of a case's folder.
const (
	resultFile    = "result.json"
	evidenceFile  = "evidence.txt"
	judgementFile = "judgement.json"
	logFile       = "log.txt"
	requestsDir   = "requests"
)

// results is the output folder. No file in it is about two cases, so runs on different cases can share it.
type results struct{ dir string }

// outcome is how one run of the binary ended.
type outcome struct {
	Commits commits `json:"commits"`
	// Reviewer names the provider, the model and the binary.
	Reviewer string `json:"reviewer"`
	// Failure is why the review does not count. It is empty for a complete one.
	Failure string        `json:"failure,omitempty"`
	Review  report.Review `json:"review"`
}

func (r results) reviewDir(c reviewCase) string { return filepath.Join(r.dir, "reviews", c.ID) }

func (r results) verificationDir(c reviewCase) string {
	return filepath.Join(r.dir, "verifications", c.ID)
}

// review returns a case's complete review, or why it has none.
func (r results) review(c reviewCase) (outcome, error) {
	o, err := readJSON[outcome](filepath.Join(r.reviewDir(c), resultFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("not reviewed")
	case err != nil:
	case o.Commits != c.commits:
		err = errors.New("not reviewed: the folder holds a review of other commits")
	case o.Failure != "":
		err = errors.New("failed: " + o.Failure)
	}
	return o, err
}

// judgement returns the judgement of a case's review, unless the label has changed since.
func (r results) judgement(c reviewCase) (_ judgement, found bool) {
	j, err := readJSON[judgement](filepath.Join(r.reviewDir(c), judgementFile))
	return j, err == nil && j.Label == c.label
}

// emptyDir removes what an earlier attempt left, and makes the folder anew.
func emptyDir(dir string) error {
	return errors.Join(os.RemoveAll(dir), os.MkdirAll(filepath.Join(dir, requestsDir), 0o700))
}

func readJSON[T any](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &value); err != nil {
		return value, fmt.Errorf("read %s as JSON in UTF-8: %w", path, err)
	}
	return value, nil
}

// writeJSON writes the whole file or none of it, so that a stop leaves no half result.
func writeJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = os.WriteFile(path+".part", append(data, '\n'), 0o600)
	}
	if err == nil {
		err = os.Rename(path+".part", path)
	}
	return err
}
