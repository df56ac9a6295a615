package review

import (
	_ "embed"
	"fmt"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/config"
	"adoagent/internal/safetext"
)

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
	//go:embed prompts/focus.md
	focusPrompt string
	//go:embed prompts/verify.md
	verifyPrompt string
	//go:embed prompts/merge.md
	mergePrompt string
	//go:embed prompts/perfile.md
	perFilePrompt string
	//go:embed prompts/tools.md
	toolsPrompt string
	//go:embed prompts/known.md
	knownPrompt string
	//go:embed prompts/again.md
	againPrompt string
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
	// Focus is what someone has asked the review to look at in particular.
	Focus string
	// Earlier limits the review to what is new, if set.
	Earlier *Earlier
}

// prompts writes the texts that one review sends to the model.
type prompts struct {
	change   *changeset.Change
	brief    Brief
	settings config.Review
	budget   budget
}

// teamRules go into the system prompt. They come from the pipeline and the target branch, so they can be trusted.
func (p prompts) teamRules() string {
	var rules string
	if p.brief.Standards != "" {
		rules += "\nAlso report breaches of the team's standards:\n" + safetext.Tagged("standards", p.brief.Standards)
	}
	if p.brief.Rules != "" {
		rules += "\nThe repository's instructions, as far as they bear on a review:\n" +
			safetext.Tagged("instructions", safetext.Head(p.brief.Rules, p.budget.total/5))
	}
	if p.settings.Instructions != "" {
		rules += "\nThe team's further instructions:\n" + p.settings.Instructions + "\n"
	}
	return rules
}

// focusSection says how to take a focus, and names it. It is empty if there is none.
func focusSection(focus string) string {
	const longest = 4_000
	if focus == "" {
		return ""
	}
	return "\n" + focusPrompt + safetext.Tagged("focus", safetext.Head(focus, longest))
}

// inLanguage is empty where the team has chosen none.
func inLanguage(settings config.Review) string {
	if settings.Language == "" {
		return ""
	}
	return "\nWrite all that people will read in this language: " + settings.Language +
		". Code, JSON keys and the fixed values of fields stay as they are.\n"
}

// customRole is the user's own template without its placeholders. It is empty if the user has none.
func (p prompts) customRole() string {
	if p.settings.PromptTemplate == config.DefaultPromptTemplate {
		return ""
	}
	placeholders := strings.NewReplacer("{diff}", "", "{standards}", "", "{analysisMode}", "")
	return strings.TrimSpace(placeholders.Replace(p.settings.PromptTemplate))
}

func (p prompts) system() string {
	role := reviewerPrompt
	if custom := p.customRole(); custom != "" {
		role = custom + "\n"
	}
	if p.settings.RepositoryContext {
		role += toolsPrompt
	}
	prompt := role + p.teamRules() + focusSection(p.brief.Focus) + inLanguage(p.settings) + "\n" + contractPrompt
	if len(p.brief.Known) > 0 {
		prompt += knownPrompt
	}
	if len(p.brief.Criteria) > 0 {
		prompt += criteriaPrompt
	}
	if len(p.brief.Known) > 0 {
		prompt += earlierPrompt
	}
	if p.brief.Earlier != nil {
		prompt += incrementalPrompt
	}
	return prompt
}

// intent says what the pull request is for. It is the same for every batch and comes first in the prompt, so that
// providers can cache it.
func (p prompts) intent() string {
	share := p.budget.total / 10
	text := safetext.Tagged("pull_request", safetext.Head("Title: "+p.brief.Title+"\n\n"+p.brief.Description, share))
	if len(p.brief.WorkItems) > 0 {
		text += safetext.Tagged("work_items", safetext.Head(strings.Join(p.brief.WorkItems, "\n"), share))
	}
	if len(p.brief.Criteria) > 0 {
		var list strings.Builder
		for i, criterion := range judgeCriteria(p.brief, nil)[:min(len(p.brief.Criteria), MaxCriteria)] {
			fmt.Fprintf(&list, "id %d: %s\n", i+1, criterion.Text)
			if criterion.Status != CannotTell {
				fmt.Fprintf(&list, "Your last verdict: %s\n", criterion.Status)
			}
		}
		text += safetext.Tagged("acceptance_criteria", safetext.Head(list.String(), share))
	}
	if p.brief.Earlier != nil {
		text += safetext.Tagged("last_summary", p.brief.Earlier.Summary)
	}
	if len(p.brief.Comments) > 0 {
		text += safetext.Tagged("comments", safetext.Tail(strings.Join(p.brief.Comments, "\n\n"), share))
	}
	return text
}

// otherFiles names the changed files that a batch does not show, so that the model does not miss them.
func (p prompts) otherFiles(b batch) string {
	if p.brief.Earlier != nil {
		return "" // The last summary stands for them.
	}
	shown := map[*changeset.File]bool{}
	for _, piece := range b {
		shown[piece.File] = true
	}
	var names strings.Builder
	for _, file := range p.change.Files {
		if names.Len() > p.budget.list {
			break
		} else if !shown[file] && !p.settings.Excludes(file.Path) {
			names.WriteString(oneLine(file.Path) + "\n")
		}
	}
	if names.Len() == 0 {
		return ""
	}
	return safetext.Tagged("other_changed_files", safetext.Head(names.String(), p.budget.list))
}
