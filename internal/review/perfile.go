package review

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/llm"
	"adoagent/internal/marker"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

var noComment = regexp.MustCompile("(?i)^[\\s*_`\"'#>]*(no[ _\\\\-]*comments?)?[\\s*_`\"'.!]*$")

// FileReview is the model's comment on one file.
type FileReview struct {
	File *changeset.File
	// Prompt is the digest of the question, without its focus.
	Prompt string
	// Text is empty when the model has no comment.
	Text string
	// Anchor is the first changed line, for an inline comment.
	Anchor diff.Line
	Err    error
}

// fileQuestion is a file's review that has yet to be asked for.
type fileQuestion struct {
	review FileReview
	prompt string
}

// ReviewEach asks about each file on its own, except where asked says that the same question has
// been answered before. Of the brief, it uses the standards and the focus.
func (r Reviewer) ReviewEach(
	ctx context.Context, change *changeset.Change, brief Brief, asked func(path, prompt string) bool,
) ([]FileReview, []Omission, llm.Usage) {
	var questions []fileQuestion
	var omissions []Omission
	for _, file := range change.Files {
		content := r.fileContent(file)
		if reason := r.skipReason(file, content); reason != "" {
			omissions = append(omissions, Omission{Path: file.Path, Reason: reason})
			continue
		} else if file.Omission != "" {
			omissions = append(omissions, Omission{Path: file.Path, Reason: file.Omission})
		}
		prompt := r.filePrompt(file, content, brief.Standards)
		review := FileReview{File: file, Prompt: marker.Digest(r.Model.Name(), prompt)}
		if asked(file.Path, review.Prompt) {
			continue
		}
		if r.Settings.Inline && r.Settings.ChangesOnly {
			review.Anchor = anchorIn(file.Lines)
		}
		questions = append(questions, fileQuestion{review, prompt})
	}
	c, system := &client{Reviewer: r}, perFilePrompt+focusSection(brief.Focus)+inLanguage(r.Settings)
	reviews := parallel.Map(concurrentRequests, questions, func(q fileQuestion) FileReview {
		q.review.Text, q.review.Err = askForComment(ctx, c, llm.Request{System: system, Prompt: q.prompt})
		return q.review
	})
	return reviews, omissions, c.usage
}

// anchorIn picks the first added line, or else the first removed one. There must be one of them.
func anchorIn(lines []diff.Line) diff.Line {
	at := slices.IndexFunc(lines, func(line diff.Line) bool { return line.Op == diff.Added })
	if at < 0 {
		at = slices.IndexFunc(lines, diff.Changed)
	}
	return lines[at]
}

// askForComment gives an empty text if the model has no comment.
func askForComment(ctx context.Context, c *client, request llm.Request) (string, error) {
	text, err := c.complete(ctx, request)
	comment := safetext.WithoutThinking(text)
	onlyThought := comment == "" && strings.TrimSpace(text) != ""
	if err == nil && onlyThought {
		err = fmt.Errorf("%s only thought, and gave no answer: run again, or choose another model", c.Model.Name())
	}
	c.recordResult(err)
	if noComment.MatchString(comment) {
		return "", err
	}
	return safetext.Truncate(comment, 5*maxBody), err
}

func (r Reviewer) fileContent(file *changeset.File) string {
	var content strings.Builder
	for _, line := range file.Lines {
		for text := range strings.SplitSeq(line.Text, "\n") {
			if r.Settings.ChangesOnly {
				content.WriteByte(byte(line.Op))
			}
			content.WriteString(text + "\n")
		}
	}
	return content.String()
}

// skipReason says why the model is not asked about a file. It is empty if the model is asked.
func (r Reviewer) skipReason(file *changeset.File, content string) string {
	hasExtension := func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(file.Path), "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
	}
	lacksChanges := r.Settings.ChangesOnly && !slices.ContainsFunc(file.Lines, diff.Changed)
	switch {
	case file.Skipped:
		return file.Omission
	case len(r.Settings.Extensions) > 0 && !slices.ContainsFunc(r.Settings.Extensions, hasExtension):
		return "not in allowedFileExtensions"
	case file.New.Path == "":
		return "deleted"
	case content == "" || lacksChanges:
		return "no changed line to show"
	case r.Settings.ExclusionString != "" && strings.Contains(content, r.Settings.ExclusionString):
		return "contains exclusionString"
	}
	return ""
}

// filePrompt fills the template in one pass, so that a placeholder in a file stays text.
func (r Reviewer) filePrompt(file *changeset.File, content, standards string) string {
	template, mode := r.Settings.PromptTemplate, "full"
	if r.Settings.ChangesOnly {
		mode = "diff"
	}
	if !strings.Contains(template, "{diff}") {
		template += "\n\n{diff}"
	}
	if standards != "" && !strings.Contains(template, "{standards}") {
		template = "The team's coding standards:\n{standards}\n\n" + template
	}
	shown := "File: /" + oneLine(file.Path) + "\n\n" + content
	return strings.NewReplacer("{diff}", shown, "{standards}", standards, "{analysisMode}", mode).Replace(template)
}
