package review

import (
	_ "embed"
	"fmt"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/safetext"
)

const bytesPerToken = 4

var (
	//go:embed prompts/reviewer.md
	reviewerPrompt string
	//go:embed prompts/contract.md
	contractPrompt string
	//go:embed prompts/criteria.md
	criteriaPrompt string
	//go:embed prompts/incremental.md
	incrementalPrompt string
	//go:embed prompts/earlier.md
	earlierPrompt string
	//go:embed prompts/verify.md
	verifyPrompt string
	//go:embed prompts/merge.md
	mergePrompt string
	//go:embed prompts/perfile.md
	perFilePrompt string
	//go:embed prompts/review.schema.json
	reviewSchema string
)

// Brief is what the reviewer is told beside the change.
type Brief struct {
	Title, Description string
	// WorkItems and Comments are Markdown.
	WorkItems, Comments []string
	// Standards are the pipeline's rules, Rules those of the target branch's instruction files.
	Standards, Rules string
	Criteria         []string
	Known            []Known
	// Earlier limits the review to what is new, if set.
	Earlier *Earlier
}

// budget is the size of one prompt in bytes. A small total must still allow a first request.
func (s *session) budget() int {
	if total := s.Settings.MaxTotalTokens; total > 0 {
		return min(s.Settings.MaxInputTokens, total*9/10) * bytesPerToken
	}
	return s.Settings.MaxInputTokens * bytesPerToken
}

// contextRoom is for the uses of altered names. As much again is kept free for the tools' results.
func (s *session) contextRoom() int {
	if !s.Settings.RepositoryContext {
		return 0
	}
	return s.budget() / 10
}

// teamRules come from the pipeline, so they are instructions and not data.
func (s *session) teamRules() string {
	var rules string
	if s.brief.Standards != "" {
		rules += "\nAlso report breaches of the team's standards:\n" + safetext.Tagged("standards", s.brief.Standards)
	}
	if s.brief.Rules != "" {
		rules += "\nThe repository's instructions, as far as they bear on a review:\n" + safetext.Tagged("instructions", within(s.brief.Rules, s.budget()/5))
	}
	if s.Settings.Instructions != "" {
		rules += "\nThe team's further instructions:\n" + s.Settings.Instructions + "\n"
	}
	return rules
}

// customRole is the user's own template without its placeholders, or empty.
func (s *session) customRole() string {
	if s.Settings.PromptTemplate == config.DefaultPromptTemplate {
		return ""
	}
	return strings.TrimSpace(strings.NewReplacer("{diff}", "", "{standards}", "", "{analysisMode}", "").Replace(s.Settings.PromptTemplate))
}

func (s *session) systemPrompt() string {
	role := reviewerPrompt
	if custom := s.customRole(); custom != "" {
		role = custom + "\n"
	}
	prompt := role + s.teamRules() + "\n" + contractPrompt
	if len(s.brief.Criteria) > 0 {
		prompt += criteriaPrompt
	}
	if len(s.brief.Known) > 0 {
		prompt += earlierPrompt
	}
	if s.brief.Earlier != nil {
		prompt += incrementalPrompt
	}
	return prompt
}

// intent is the same for every batch, and comes first for the providers' caches.
func (s *session) intent() string {
	share := s.budget() / 10
	text := safetext.Tagged("pull_request", within("Title: "+s.brief.Title+"\n\n"+s.brief.Description, share))
	if len(s.brief.WorkItems) > 0 {
		text += safetext.Tagged("work_items", within(strings.Join(s.brief.WorkItems, "\n"), share))
	}
	if len(s.brief.Criteria) > 0 {
		var list strings.Builder
		for i, criterion := range s.judgeCriteria(nil)[:min(len(s.brief.Criteria), MaxCriteria)] {
			fmt.Fprintf(&list, "id %d: %s\n", i+1, criterion.Text)
			if criterion.Status != CannotTell {
				fmt.Fprintf(&list, "Your last verdict: %s\n", criterion.Status)
			}
		}
		text += safetext.Tagged("acceptance_criteria", within(list.String(), share))
	}
	if s.brief.Earlier != nil {
		text += safetext.Tagged("last_summary", s.brief.Earlier.Summary)
	}
	if len(s.brief.Comments) > 0 {
		text += safetext.Tagged("comments", safetext.Tail(strings.Join(s.brief.Comments, "\n\n"), share))
	}
	return text
}

// within cuts a text to a number of bytes.
func within(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// others names the changed files that a batch does not show, so that the model does not miss them.
func (s *session) others(b batch) string {
	if s.brief.Earlier != nil {
		return "" // The last summary stands for them.
	}
	shown := map[*File]bool{}
	for _, p := range b {
		shown[p.file] = true
	}
	var names strings.Builder
	for _, file := range s.change.Files {
		if names.Len() > s.listRoom() {
			break
		} else if !shown[file] && !s.Settings.Excludes(file.Path) {
			names.WriteString(oneLine(file.Path) + "\n")
		}
	}
	if names.Len() == 0 {
		return ""
	}
	return safetext.Tagged("other_changed_files", within(names.String(), s.listRoom()))
}

// listRoom is the size of a batch's lists of other files and of earlier findings.
func (s *session) listRoom() int { return s.budget() / 20 }
