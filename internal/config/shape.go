package config

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// changed lists the picked inputs that differ from their defaults, each with its value. So an input that a later
// release adds changes nothing until somebody sets it.
func (s Settings) changed(pick func(Input) bool) (values []string) {
	defaults, _ := Load(AgentTask, Source{Lookup: func(string) (string, bool) { return "", false }})
	// The default model changes from release to release.
	defaults.Model.Name = ""
	usual := defaults.inputs()
	for i, in := range s.inputs() {
		if pick(in) && in.get() != usual[i].get() {
			values = append(values, in.Name+"="+in.get())
		}
	}
	slices.Sort(values)
	return values
}

// ReviewShape lists the settings that bear on what a model finds.
func (s Settings) ReviewShape() []string {
	return s.changed(func(in Input) bool { return in.ShapesReview })
}

// StepShape lists the settings that tell one review step from another.
func (s Settings) StepShape() []string {
	// A file's folder differs from agent to agent.
	for _, path := range []*string{&s.Review.StandardsFile, &s.Static.MarkdownFile} {
		_, *path = filepath.Split(*path)
	}
	return s.changed(func(in Input) bool { return in.ShapesReview || in.Group == reviewGroup || in.Group == staticGroup })
}

// ReviewShapeV1 is the settings as release 0.1.0 put them into a review's digest, so that the reviews that it stored
// still hold. It must never change while the inputs that came later are at their defaults; with one of those set, it
// fits no stored review.
func (s Settings) ReviewShapeV1() string {
	r := s.Review
	shape, _ := json.Marshal(struct {
		Enabled, Active, SkipDrafts, Debug                            bool
		Mode, ReviewerID, StandardsFile, PromptTemplate, Instructions string
		MinSeverity                                                   Severity
		Verify                                                        bool
		MaxFileLines, MaxInputTokens, MaxOutputTokens                 int
		Temperature                                                   *float64
		Include, Exclude                                              []string
		RepositoryContext                                             bool
		GateSeverity, AutoFixSeverity                                 string
		MaxTotalTokens, Timeout                                       int
		ChangesOnly, Inline                                           bool
		Extensions                                                    []string
		ExclusionString                                               string
	}{
		Mode: r.Mode, ReviewerID: r.ReviewerID, PromptTemplate: r.PromptTemplate, Instructions: r.Instructions,
		MinSeverity: r.MinSeverity, Verify: r.Verify, MaxFileLines: r.MaxFileLines, MaxInputTokens: r.MaxInputTokens,
		MaxOutputTokens: cmp.Or(r.MaxOutputTokens, maxTokensV1), Temperature: r.Temperature,
		Include: r.Include, Exclude: r.Exclude,
		RepositoryContext: r.RepositoryContext, ChangesOnly: r.ChangesOnly, Inline: r.Inline,
		Extensions: r.Extensions, ExclusionString: r.ExclusionString,
	})
	cameLater := func(in Input) bool { return in.ShapesReview && !slices.Contains(strings.Fields(shapedV1), in.Name) }
	return string(shape) + strings.Join(s.changed(cameLater), "\n")
}

// maxTokensV1 is the default of maxTokens in release 0.1.0.
const maxTokensV1 = 8000

// shapedV1 names the inputs that the digest of release 0.1.0 covers.
const shapedV1 = `aiProvider modelName copilotModel reviewMode reviewerId promptTemplate customInstructions minSeverity
	enableVerification maxFileSizeInLines maxInputTokens maxTokens temperature includePaths excludePaths
	repositoryContext analyzeChangesOnly enableInlineComments allowedFileExtensions exclusionString`
