package publish

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/review"
	"adoagent/internal/safetext"
)

// The rooms, in bytes, keep a summary with a notice within the service's limit for a comment.
const (
	omissionsRoom = 25_000
	findingsRoom  = 12_000
	overflowRoom  = 25_000
	maxSuggestion = 20_000
)

// markdown renders foreign text harmless, and without secrets.
type markdown struct{ secrets *safetext.Secrets }

func (md markdown) prose(text string) string { return safetext.Comment(md.secrets.Clean(text)) }

func (md markdown) short(text string, limit int) string {
	return safetext.Truncate(md.secrets.Clean(text), limit)
}

func (md markdown) cell(text string) string {
	return safetext.Cell(strings.ReplaceAll(md.secrets.Clean(text), `\|`, "|"), 300)
}

func (md markdown) code(text string) string { return safetext.Code(md.short(text, 300)) }

func label(severity config.Severity) string {
	return []string{"⚪", "🔵", "🟡", "🟠", "🔴"}[max(0, severity.Rank())] + " " + strings.ToUpper(string(severity))
}

func (md markdown) headline(f finding.Finding) string {
	return "**" + label(f.Severity) + ": " + md.cell(f.Title) + "**"
}

func (md markdown) finding(f finding.Finding) string {
	text := paragraphs(md.headline(f), md.allPlaces(f), md.prose(f.Body))
	if f.Suggestion != "" && len(f.Suggestion) <= maxSuggestion {
		suggestion := strings.TrimSuffix(strings.ReplaceAll(f.Suggestion, "\r\n", "\n"), "\n")
		// A click applies the block as it is posted, so cleaning must have changed nothing in it.
		block := safetext.Block("suggestion", md.secrets.Clean(suggestion))
		if !f.Applicable || block != "```suggestion\n"+suggestion+"\n```" {
			block = safetext.Block("", md.secrets.Clean(suggestion))
		}
		text += "\n\n" + block
	}
	return strings.TrimSpace(text)
}

// placesLabel starts the line that lists the places of a finding that has several.
const placesLabel = "The same mistake is in: "

func (md markdown) places(places []marker.Place) string {
	names := make([]string, len(places))
	for i, place := range places {
		name := place.Path
		if place.Line > 0 {
			name += fmt.Sprintf(":%d", place.Line)
		}
		if names[i] = md.code(name); place.Left {
			names[i] += " (removed)"
		}
	}
	return strings.Join(names, ", ")
}

func (md markdown) allPlaces(f finding.Finding) string {
	if len(f.Also) == 0 {
		return ""
	}
	return placesLabel + md.places(f.Places())
}

func withThreads(records []finding.Tracked) []finding.Tracked {
	return slices.DeleteFunc(slices.Clone(records), func(r finding.Tracked) bool { return !r.HasThread() })
}

// openFindings lists those with a thread in a table, and gives the others in full.
func (md markdown) openFindings(open []finding.Tracked) string {
	var entries []string
	var overflow []finding.Tracked
	for _, r := range open {
		if r.Overflow {
			overflow = append(overflow, r)
		} else if r.InSummary() {
			entry := md.headline(r.Finding)
			if r.File != "" {
				entry += " (" + md.code(r.File) + ")"
			}
			entries = append(entries, paragraphs(entry, md.prose(md.short(r.Body, 2_000))))
		}
	}
	table := md.table("Open finding", withThreads(open))
	return paragraphs(table, bounded(entries, "\n\n", findingsRoom), md.overflow(overflow))
}

// overflow names every finding past maxThreads, and explains as many as there is room for, the gravest first.
func (md markdown) overflow(records []finding.Tracked) string {
	if len(records) == 0 {
		return ""
	}
	entries, room := make([]string, len(records)), overflowRoom
	for i, r := range records {
		entries[i] = md.headline(r.Finding) + " (" + md.places(r.PresentPlaces()) + ")"
		room -= len(entries[i]) + len("\n\n")
	}
	for i, r := range records {
		explained := paragraphs(entries[i], md.prose(md.short(r.Body, 2_000)))
		if more := len(explained) - len(entries[i]); more <= room {
			entries[i], room = explained, room-more
		}
	}
	const heading = "These findings are open too. They came past `maxThreads`, and have no thread:"
	return paragraphs(heading, bounded(entries, "\n\n", overflowRoom))
}

func (md markdown) table(heading string, records []finding.Tracked) string {
	if len(records) == 0 {
		return ""
	}
	rows := make([]string, len(records))
	for i, r := range records {
		place := cmp.Or(r.Now.Path, r.File)
		if r.Now.Line > 0 {
			place += fmt.Sprintf(":%d", r.Now.Line)
		}
		where := strings.ReplaceAll(md.code(place), "|", `\|`)
		if others := len(r.PresentPlaces()) - 1; others > 0 {
			where += fmt.Sprintf(" and %d more", others)
		}
		rows[i] = fmt.Sprintf("| %s | %s | %s |", label(r.Severity), md.cell(r.Title), where)
	}
	return "| Severity | " + heading + " | Where |\n|---|---|---|\n" + bounded(rows, "\n", findingsRoom)
}

func (md markdown) criteria(criteria []review.Criterion) string {
	if len(criteria) == 0 {
		return ""
	}
	marks := map[string]string{review.Met: "✅", review.NotMet: "❌", review.CannotTell: "❔"}
	rows := make([]string, len(criteria))
	for i, c := range criteria {
		rows[i] = fmt.Sprintf("| %s | %s %s | %s |", md.cell(c.Text), marks[c.Status], md.cell(c.Status), md.cell(c.Note))
	}
	return "| Acceptance criterion | Verdict | Why |\n|---|---|---|\n" + bounded(rows, "\n", findingsRoom)
}

// omissions names the files that the model did not see in full, by reason.
func (md markdown) omissions(omissions []review.Omission) string {
	var reasons []string
	paths := map[string][]string{}
	for _, omission := range omissions {
		if paths[omission.Reason] == nil {
			reasons = append(reasons, omission.Reason)
		}
		paths[omission.Reason] = append(paths[omission.Reason], md.code(omission.Path))
	}
	if len(reasons) == 0 {
		return ""
	}
	text := "**Not read, or not in full**\n"
	for _, reason := range reasons {
		text += "\n- " + reason + ": " + bounded(paths[reason], ", ", omissionsRoom/len(reasons))
	}
	return text
}

// Omissions renders the files that the model did not see in full.
func (p Publisher) Omissions(omissions []review.Omission) string {
	return p.markdown().omissions(omissions)
}

// bounded joins as many entries as fit, and counts the rest.
func bounded(entries []string, separator string, room int) string {
	for i, entry := range entries {
		if room -= len(entry) + len(separator); room < 0 {
			rest := fmt.Sprintf("and %d more, which the build's log lists", len(entries)-i)
			return strings.Join(append(slices.Clone(entries[:i]), rest), separator)
		}
	}
	return strings.Join(entries, separator)
}

// paragraphs joins the parts that are not empty.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
