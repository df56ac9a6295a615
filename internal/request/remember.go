package request

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"adoagent/internal/edit"
)

// maxRule is in characters. Every review of the repository pays for each rule.
const maxRule = 2_000

const rememberWord = `(?:[*_]{1,3}remember(?:[*_]{1,3}\s*[:：]|\s*[:：][*_]{1,3})|remember\s*[:：])`

var (
	asksToRemember = regexp.MustCompile(`(?i)^` + rememberWord)
	beforeRule     = regexp.MustCompile(`(?is)^.*?` + rememberWord)
)

// rememberKind is "AI: remember: …". Without the colon, as in "remember to close the file", it asks for a change.
func rememberKind() Kind {
	return Kind{
		Matches: asksToRemember.MatchString, Handle: handleRemember, Edits: true, WithoutModel: true,
		Usage: "`AI: remember: …` commits a rule to this branch, which all reviews keep to once it is merged.",
	}
}

// ruleIn takes the rule from a request as it was written.
func ruleIn(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(beforeRule.ReplaceAllString(text, ""), "\r\n", "\n"))
}

func handleRemember(ctx context.Context, r *Runner, request Request) (Result, error) {
	t, rule := r.Threads, ruleIn(request.Text)
	if strings.Trim(rule, ".…` ") == "" {
		return Result{Change: edit.Change{Answer: "There is no rule to remember: write it after `AI: remember:`."}}, nil
	} else if utf8.RuneCountInString(rule) > maxRule {
		const tooLong = "A rule has at most %d characters: shorten it, or add it to `%s` by hand."
		return Result{Change: edit.Change{Answer: fmt.Sprintf(tooLong, maxRule, edit.RulesFile)}}, nil
	}
	if change, found, err := r.alreadyPushed(ctx, request); found || err != nil {
		return Result{Change: change}, err
	}
	change, err := r.Session.CarryOut(ctx, edit.Request{
		Origin: t.origin(request), Subject: edit.Subject(t.Repo.Settings.Agent.CommitMessage, t.PullRequest.ID), Rule: rule,
	})
	return Result{Change: change, Err: err}, nil
}
