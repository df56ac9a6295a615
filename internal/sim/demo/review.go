package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/sim"
	"adoagent/internal/sim/model"
)

const (
	reviewWithFinding = `{
"summary":"Adds applyDiscount, which takes a percentage off a price. The percentage is not checked.",
"findings":[{
"file":"src/discount.js","line":2,"endLine":2,"severity":"high","title":"A percentage above 100 gives a negative price",
"snippet":"return price - (price * percent) / 100;",
"body":"With ` + "`percent`" + ` at 150, a price of 40 becomes -20, and the shop pays the customer.",
"suggestion":"  return price - (price * Math.min(Math.max(percent, 0), 100)) / 100;"}]}`
	reviewWithoutFinding = `{"summary":"Adds applyDiscount, which takes a percentage between 0 and 100 off a price.",
"findings":[],"fixed":[%d]}`
	clampedSource = `export function applyDiscount(price, percent) {
  return price - (price * Math.min(Math.max(percent, 0), 100)) / 100;
}
`
)

func playReview(ctx context.Context, st *stage) error {
	s := st.server
	pull, err := openDiscountPull(s)
	if err != nil {
		return err
	}
	// With a GitHub token alone, the agent task is the one that can review.
	taskName, inputs := "prAiProvider", map[string]string{"useAIGeneration": "true", "active": "true"}
	if st.provider["githubToken"] != "" {
		taskName = "ADOCodingAgent"
	}
	st.model.On("<change>", model.Say(reviewWithFinding))
	st.model.On("<candidate", model.Say(`{"confirmed":[0]}`))
	if err := errors.Join(st.build(ctx, taskName, pull, inputs), st.printThreads("The review", pull),
		checkFinding(st, pull, "active")); err != nil {
		return err
	}

	heading("The Contributor pushes a fix")
	fix := sim.Change{
		Branch: discountBranch, Message: "Clamp the percentage", Files: map[string]string{"src/discount.js": clampedSource},
	}
	if _, err := s.Commit(s.Contributor, fix); err != nil {
		return err
	}
	st.model.On("<change>", model.Compute(func(turn model.Turn) model.Step {
		var id int
		_, earlier, _ := strings.Cut(turn.Prompt, "<earlier_findings>")
		_, _ = fmt.Sscanf(strings.TrimSpace(earlier), "id %d", &id) // Without it, the check below fails.
		return model.Say(fmt.Sprintf(reviewWithoutFinding, id))
	}))
	return errors.Join(st.build(ctx, taskName, pull, inputs), st.printThreads("The same threads afterwards", pull),
		checkFinding(st, pull, "fixed"))
}

// checkFinding asks nothing of a real model, whose findings are its own.
func checkFinding(st *stage, pull int, status string) error {
	threads, err := st.server.Threads(pull)
	threads = slices.DeleteFunc(threads, func(t sim.Thread) bool {
		return t.Context == nil || !strings.HasSuffix(t.Context.FilePath, "discount.js")
	})
	asScripted := len(threads) == 1 && threads[0].Status == status
	return errors.Join(err, expect(!st.scripted() || asScripted, "one finding, "+status))
}
