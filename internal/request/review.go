package request

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/command"
	"adoagent/internal/config"
	"adoagent/internal/edit"
	"adoagent/internal/llm"
	"adoagent/internal/report"
)

const (
	// thePullRequest matches the ways in which a command names what it is for.
	thePullRequest = `(?:it|this|(?:this|the|my) (?:pr|pull request|changes?))`
	// editVerbs ask for a change at the start of a clause. mayBeVerbs do so only before an object, since a focus can
	// have them as nouns or adjectives.
	editVerbs  = `fix|add|remove|delete|replace|rewrite|rename|refactor|implement|apply|improve|repair|resolve|tidy`
	mayBeVerbs = `correct|change|update|address|handle|make|write|patch|clean|commit|push|mend`
)

var (
	// asksForReview has the focus as its group.
	asksForReview = regexp.MustCompile(`(?i)^(?:re-?)?review(?: (?:again|` + thePullRequest + `))*` +
		`(?:,? (?:for|focus(?:s?ing)? on|with (?:a )?focus on):? (.+))?$`)
	asksForEdit = regexp.MustCompile(`(?i)(?:[,.;:!?&-]|\b(?:and|then|also|please)) ` +
		`(?:(?:` + editVerbs + `)(?: |$)|(?:` + mayBeVerbs + `) (?:them|it|those|these|any|all|what|whatever|the)\b)`)
)

// reviewKind is "AI: review". Several such requests share one fresh review.
func reviewKind() Kind {
	return Kind{
		Matches: func(text string) bool { _, isReview := focusOf(text); return isReview },
		Handle:  handleReview, NeedsReviewer: true,
		Usage: "`AI: review` reviews the pull request afresh, and `AI: review for thread safety` gives that a focus.",
	}
}

// focusOf reads a bare request for a review. One that goes on to ask for a change is none.
func focusOf(text string) (focus string, isReview bool) {
	match := asksForReview.FindStringSubmatch(text)
	if match == nil || asksForEdit.MatchString(match[1]) {
		return "", false
	}
	return match[1], true
}

func handleReview(ctx context.Context, r *Runner, request Request) (Result, error) {
	_, shared := r.Review.Done()
	if !shared {
		r.Review.Options.Focus = r.focuses(ctx, request)
	}
	review, reported := r.Review.Do(ctx, true)
	where := "see the review's summary"
	if r.Threads.Repo.Settings.Review.Mode == config.PerFile {
		where = "each file with a comment has its own thread"
	}
	change := edit.Change{Answer: fmt.Sprintf("Reviewed afresh at %.8s: %s.", review.Commit, where)}
	if shared {
		change.Answer += " An earlier request shared this review, and its reply gives the cost."
	} else {
		change.Cost = costOf(review.Usage)
	}
	return Result{Change: change, Err: review.Err, Report: reported}, nil
}

// focuses lists what a request, and all others that wait for the same review, want it to look at.
func (r *Runner) focuses(ctx context.Context, first Request) string {
	others := slices.DeleteFunc(r.Threads.Scan(ctx, r.All).Requests, func(other Request) bool {
		isFirst := other.Thread.ID == first.Thread.ID && other.Comment.ID == first.Comment.ID
		return isFirst || other.Refusal != nil || other.Doubtful
	})
	var focuses []string
	for _, request := range append([]Request{first}, others...) {
		if focus, _ := focusOf(command.Bare(request.Text)); focus != "" && !slices.Contains(focuses, focus) {
			focuses = append(focuses, focus)
		}
	}
	return strings.Join(focuses, "; ")
}

func costOf(usage llm.Usage) report.Cost {
	return report.Cost{InputTokens: usage.Input, OutputTokens: usage.Output, PremiumRequests: usage.PremiumRequests}
}
