package review

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"adoagent/internal/diff"
	"adoagent/internal/llm"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

var noComment = regexp.MustCompile("(?i)^[\\s*_`\"'#>]*(no[ _\\\\-]*comments?)?[\\s*_`\"'.!]*$")

// FileReview is the model's comment on one file.
type FileReview struct {
	File *File
	// Prompt is the digest of the question.
	Prompt string
	// Text is empty when the model has no comment.
	Text string
	// Anchor is the first changed line, for an inline comment.
	Anchor diff.Line
	Err    error
}

// ReviewEach asks about each file on its own, except where asked says that the same question has
// been answered before.
func (r Reviewer) ReviewEach(ctx context.Context, change *Change, standards string, asked func(path, prompt string) bool) (reviews []*FileReview, omissions []Omission) {
	s := &session{Reviewer: r, change: change}
	var requests errgroup.Group
	requests.SetLimit(concurrentRequests)
	for _, file := range change.Files {
		content := r.fileContent(file)
		if reason := r.passOver(file, content); reason != "" {
			omissions = append(omissions, Omission{Path: file.Path, Reason: reason})
			continue
		} else if file.Omission != "" {
			omissions = append(omissions, Omission{Path: file.Path, Reason: file.Omission})
		}
		prompt := r.filePrompt(file, content, standards)
		review := &FileReview{File: file, Prompt: marker.Digest(r.Model.Name(), prompt)}
		if asked(file.Path, review.Prompt) {
			continue
		}
		if at := slices.IndexFunc(file.Lines, func(l diff.Line) bool { return l.Op == diff.Added }); r.Settings.Inline && r.Settings.ChangesOnly {
			if at < 0 {
				at = slices.IndexFunc(file.Lines, diff.Changed)
			}
			review.Anchor = file.Lines[at]
		}
		reviews = append(reviews, review)
		requests.Go(func() error {
			text, err := s.complete(ctx, llm.Request{System: perFilePrompt, Prompt: prompt})
			comment := safetext.WithoutThinking(text)
			if err == nil && comment == "" && strings.TrimSpace(text) != "" {
				err = fmt.Errorf("%s only thought, and gave no answer: run again, or choose another model", r.Model.Name())
			}
			s.note(err)
			review.Err = err
			if !noComment.MatchString(comment) {
				review.Text = safetext.Truncate(comment, 5*maxBody)
			}
			return nil
		})
	}
	_ = requests.Wait() // Each review holds its own error.
	return reviews, omissions
}

func (r Reviewer) fileContent(file *File) string {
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

func (r Reviewer) passOver(file *File, content string) string {
	hasExtension := func(extension string) bool {
		return strings.HasSuffix(strings.ToLower(file.Path), "."+strings.ToLower(strings.TrimLeft(extension, "*.")))
	}
	switch {
	case file.Skipped:
		return file.Omission
	case len(r.Settings.Extensions) > 0 && !slices.ContainsFunc(r.Settings.Extensions, hasExtension):
		return "not in allowedFileExtensions"
	case file.New.Path == "":
		return "deleted"
	case content == "" || r.Settings.ChangesOnly && !slices.ContainsFunc(file.Lines, diff.Changed):
		return "no changed line to show"
	case r.Settings.ExclusionString != "" && strings.Contains(content, r.Settings.ExclusionString):
		return "contains exclusionString"
	}
	return ""
}

// filePrompt fills the template in one pass, so that a placeholder in a file stays text.
func (r Reviewer) filePrompt(file *File, content, standards string) string {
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
	return strings.NewReplacer("{diff}", "File: /"+oneLine(file.Path)+"\n\n"+content, "{standards}", standards, "{analysisMode}", mode).Replace(template)
}
