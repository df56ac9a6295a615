package review

import (
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/config"
)

var (
	severityWord = regexp.MustCompile(`\bp[0-4]\b|\pL+|\p{So}`)
	// These phrases mean something else than their words do.
	notCritical = regexp.MustCompile(`\b(?:non|not)[ _-]?(?:critical|blocking|blocker)`)
	veryHigh    = regexp.MustCompile(`(?:very|extremely)[ _-]?high`)
)

// readSeverity never rates a finding lower than the model may have meant. Of several words the most severe counts,
// and a word that we do not know counts as critical.
func readSeverity(text string) config.Severity {
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" {
		return "medium"
	}
	if severity := namedSeverity(text); severity != "" {
		return severity
	}
	if notCritical.MatchString(text) {
		return "high"
	}
	return "critical"
}

// namedSeverity is empty for a text without a known word. Models colour the scale in different ways,
// so a coloured dot counts only where there is no word.
func namedSeverity(text string) config.Severity {
	text = veryHigh.ReplaceAllString(notCritical.ReplaceAllString(strings.ToLower(text), " "), "critical")
	said := severityWord.FindAllString(text, -1)
	for _, level := range []struct {
		severity config.Severity
		words    string
	}{
		{"critical", "critical crit blocker blocking fatal severe urgent highest p0 kritisch critique crítico crítica 严重"},
		{"high", "high major error serious important significant p1 hoch élevée élevé haute alto alta 高"},
		{"medium", "medium med moderate warning warn normal p2 mittel moyen moyenne medio media médio média 中"},
		{"low", "low minor p3 niedrig gering faible bajo baja baixo baixa 低"},
		{"info", "info information informational nit nitpick note trivial suggestion style hint none p4"},
		{"critical", "🔴"}, {"high", "🟠"}, {"medium", "🟡"}, {"low", "🟢 🔵"},
	} {
		if slices.ContainsFunc(strings.Fields(level.words), func(word string) bool { return slices.Contains(said, word) }) {
			return level.severity
		}
	}
	return ""
}
