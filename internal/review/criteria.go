package review

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/safetext"
)

// MaxCriteria bounds the summary's table.
const MaxCriteria = 40

// The verdicts on a criterion.
const (
	Met        = "met"
	NotMet     = "not met"
	CannotTell = "cannot tell"
)

var listItem = regexp.MustCompile(`^ ?(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s*)?`)

// Criterion is an acceptance criterion with the model's verdict.
type Criterion struct{ Text, Status, Note string }

// SplitCriteria makes a criterion of each item of a list, with what is nested in it. Without a list, each line is a
// criterion, but the lines of one Given/When/Then stay together.
func SplitCriteria(markdown string) []string {
	var items []string
	for line := range strings.Lines(markdown) {
		if marker := listItem.FindString(line); marker != "" {
			items = append(items, line[len(marker):])
		} else if len(items) > 0 {
			items[len(items)-1] += line
		}
	}
	if len(items) == 0 {
		for line := range strings.Lines(markdown) {
			if len(items) > 0 && continuesScenario(line) {
				items[len(items)-1] += line
			} else if strings.TrimSpace(line) != "" {
				items = append(items, line)
			}
		}
	}
	for i := range items {
		items[i] = safetext.Line(items[i], 300)
	}
	return items
}

func continuesScenario(line string) bool {
	first, _, _ := strings.Cut(strings.ToLower(strings.Trim(line, "*_ ")), " ")
	return slices.Contains([]string{"when", "then", "and", "but"}, strings.Trim(first, "*_"))
}

// readCriteria maps the numbers of criteria to the model's verdicts.
func readCriteria(raw json.RawMessage) map[int]Criterion {
	var entries []json.RawMessage
	_ = json.Unmarshal(raw, &entries) // Without verdicts, nothing can be told.
	verdicts := map[int]Criterion{}
	for _, entry := range entries {
		o, _ := readObject(entry)
		status := strings.ReplaceAll(strings.ToLower(o.text("status")), "_", " ")
		isVerdict := status == Met || status == NotMet
		if ids := o.numbers("id"); len(ids) == 1 && isVerdict {
			verdicts[ids[0]] = Criterion{Status: status, Note: safetext.Line(o.text("note"), 120)}
		}
	}
	return verdicts
}

// judgeCriteria joins the batches' verdicts. One batch that finds a criterion not met outweighs the others. If no
// batch can tell, the earlier review's verdict stands.
func judgeCriteria(brief Brief, results []batchResult) []Criterion {
	criteria := make([]Criterion, len(brief.Criteria))
	for i, text := range brief.Criteria {
		var verdict Criterion
		for _, result := range results {
			if said, found := result.criteria[i+1]; found && verdict.Status != NotMet {
				verdict = said
			}
		}
		switch {
		case verdict.Status != "":
		case brief.Earlier != nil && i < len(brief.Earlier.Criteria):
			verdict = brief.Earlier.Criteria[i]
		default:
			verdict.Status = CannotTell
		}
		criteria[i] = Criterion{text, verdict.Status, verdict.Note}
	}
	return criteria
}
