package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"adoagent/internal/report"
	"adoagent/internal/safetext"
)

// ratio is a count among some things, such as the true defects among the findings that were judged.
type ratio struct{ part, whole int }

func (r ratio) plus(other ratio) ratio { return ratio{r.part + other.part, r.whole + other.whole} }

func (r ratio) String() string {
	if r.whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%d of %d", r.part, r.whole)
}

// score is the result of one complete review, or the sum of several.
type score struct {
	cases, findings int
	recall, defects ratio
	usage           report.Usage
}

func (s score) plus(other score) score {
	return score{
		cases: s.cases + other.cases, findings: s.findings + other.findings, usage: addUsage(s.usage, other.usage),
		recall: s.recall.plus(other.recall), defects: s.defects.plus(other.defects),
	}
}

func (s score) row(name string) string {
	return fmt.Sprintf("%s\t%s\t%d\t%s\t%d\t%d",
		name, s.recall, s.findings, s.defects, s.usage.InputTokens, s.usage.Requests)
}

// scoreOf gives a case's score, and what a reader should know of it. A case without a complete review scores nothing,
// not even a miss.
func (r results) scoreOf(c reviewCase) (s score, notes []string) {
	o, err := r.review(c)
	if err != nil {
		return s, []string{fmt.Sprintf("%s: %v", c.ID, err)}
	}
	s = score{cases: 1, findings: len(o.Review.Findings), usage: o.Review.Usage}
	notes = []string{"Reviewed by " + o.Reviewer + "."}
	for _, warning := range o.Review.Warnings {
		notes = append(notes, c.ID+": warning: "+warning)
	}
	j, judged := r.judgement(c)
	if !judged {
		return s, append(notes, "Recall and true defects leave out the reviews that are not judged yet.")
	}
	s.defects = ratio{j.Defects.countYes(), s.findings}
	if c.Defect != "" {
		s.recall = ratio{min(1, j.Matches.countYes()), 1}
	}
	return s, append(notes, "Judged by "+j.Judge+".")
}

// printTable is the command table, and the end of review and judge.
func (e *evaluation) printTable(cases []reviewCase) error {
	rows := []string{"Case\tRecall\tFindings\tTrue defects\tPrompt tokens\tRequests"}
	var total score
	var notes []string
	for _, c := range cases {
		s, more := e.results.scoreOf(c)
		total, notes = total.plus(s), append(notes, more...)
		if s.cases == 0 {
			rows = append(rows, c.ID+"\tno result\t\t\t\t")
		} else {
			rows = append(rows, s.row(c.ID))
		}
	}
	rows = append(rows, total.row(fmt.Sprintf("All (%d of %d cases)", total.cases, len(cases))))
	if n := float64(total.cases); n > 0 {
		rows = append(rows, fmt.Sprintf("Mean\t\t%.1f\t\t%.0f\t%.1f",
			float64(total.findings)/n, float64(total.usage.InputTokens)/n, float64(total.usage.Requests)/n))
	}
	return writeTable(e.stdout, rows, notes)
}

// writeTable lines up rows of cells with tabs between them, and then gives each note once.
func writeTable(out io.Writer, rows, notes []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, strings.Join(rows, "\n"), "\n\n")
	slices.Sort(notes)
	for _, note := range slices.Compact(notes) {
		fmt.Fprintln(table, safetext.Line(safetext.Log(note), 500))
	}
	return table.Flush()
}
