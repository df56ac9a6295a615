// Package finding decides what becomes of a review's findings: which are repeats, what is to be posted, and what
// the gate says. It does no I/O.
package finding

import (
	"strconv"

	"adoagent/internal/config"
	"adoagent/internal/marker"
)

// Finding is a problem at a place that was checked against the file.
type Finding struct {
	Severity    config.Severity
	Title, Body string
	// Place has no path when the finding belongs in the summary; File is then the model's word.
	Place marker.Place
	File  string
	// Also holds the other places that have the same mistake.
	Also []marker.Place
	// EndOffset is one past the last UTF-16 unit of the last line.
	EndOffset  int
	Suggestion string
	// Applicable is set when the suggestion replaces exactly the placed lines.
	Applicable bool
	// Known is the earlier finding that the model took this for. SaidNew is set if it said that there is none.
	Known   ID
	SaidNew bool
}

// InSummary reports whether the finding has no file of the change for a thread to stand on. See also
// Record.HasThread.
func (f Finding) InSummary() bool { return f.Place.Path == "" }

// Key is the same for two findings with the same title at the same place.
func (f Finding) Key() string {
	return marker.Digest(f.Place.Path, f.Place.Code, strconv.Itoa(f.Place.Line), f.Title)
}

// ID names an earlier finding by its thread, or else by its entry in the summary, counted from one.
type ID struct{ Thread, Entry int }
