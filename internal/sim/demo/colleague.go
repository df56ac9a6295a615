package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"adoagent/internal/sim"
	"adoagent/internal/sim/model"
)

const (
	discountTest = `import assert from "node:assert";
import { applyDiscount } from "./discount.js";

assert.equal(applyDiscount(9.99, 15), 8.49);
`
	roundedPrice = "Math.round(price * (100 - percent)) / 100"
)

// playReviewComments has the agent deal with a reviewer's comments, each in its own thread.
func playReviewComments(ctx context.Context, st *stage) error {
	s := st.server
	pull, err := openDiscountPull(s)
	if err != nil {
		return err
	}
	check, checkErr := s.AddThread(s.Contributor, pull,
		sim.NewThread{Text: "This should refuse a percent outside 0 to 100.", File: "src/discount.js", Line: 2})
	doubt, doubtErr := s.AddThread(s.Contributor, pull, sim.NewThread{Text: "Does the cart's total use this yet?"})
	_, err = s.AddThread(s.Contributor, pull, sim.NewThread{Text: "AI: address all review comments"})
	if err = errors.Join(err, checkErr, doubtErr); err != nil {
		return err
	}
	outcome := fmt.Sprintf(`{"threads": [{"id": %d, "reply": "It now throws a RangeError.", "done": true},
{"id": %d, "reply": "No, nothing calls applyDiscount yet.", "done": false}]}`, check, doubt)
	st.model.On("address all review comments", model.Edit("src/discount.js", "  return price", rangeCheck+"  return price"),
		model.Bash(`echo '`+outcome+`' > "$ADOAGENT_OUTCOME"`), model.Say("I added the range check, and answered the question."))
	inputs := map[string]string{"verifyCommands": "grep -q 'export function applyDiscount' src/discount.js"}
	if err := errors.Join(st.build(ctx, "ADOCodingAgent", pull, inputs), st.printThreads("The threads", pull)); err != nil {
		return err
	}
	settled, settledErr := s.Thread(pull, check)
	answered, answeredErr := s.Thread(pull, doubt)
	return errors.Join(settledErr, answeredErr,
		expect(settled.Status == "fixed", "the comment that was dealt with to be resolved"),
		expect(len(answered.Comments) == 2, "an answer to the question"))
}

// playRedBuild has a sweep repair a failed build unasked.
func playRedBuild(ctx context.Context, st *stage) error {
	s := st.server
	pull, err := openDiscountPull(s)
	if err != nil {
		return err
	}
	test := sim.Change{
		Branch: discountBranch, Message: "Test discounts", Files: map[string]string{"src/discount.test.js": discountTest},
	}
	if _, err := s.Commit(s.Contributor, test); err != nil {
		return err
	}
	const failure = "AssertionError: 8.4915 == 8.49"
	_, err = s.RunPolicyBuild(pull, s.AddBuildPolicy("Storefront CI"), sim.Build{Steps: []sim.Step{{
		Name: "npm test", Log: failure + "\n    at src/discount.test.js:4:8", Errors: []string{"Bash exited with code '1'."},
	}}})
	if err != nil {
		return err
	}
	st.model.On("A build of this pull request has failed", model.Bash(`grep -rh AssertionError "$ADOAGENT_BRIEFING"`),
		model.Edit("src/discount.js", "price - (price * percent) / 100", roundedPrice),
		model.Say("The test expects whole cents, and applyDiscount did not round. Now it does."))
	fmt.Println("The policy build has failed. A scheduled sweep runs with fixFailedBuilds.")
	pushed := s.Tip(discountBranch) + ".." + discountBranch
	if err := st.build(ctx, "ADOCodingAgent", 0, map[string]string{"mode": "sweep", "fixFailedBuilds": "true"}); err != nil {
		return err
	}
	commits, err := s.Log(pushed)
	sawLog := strings.Contains(strings.Join(st.model.ToolResults(), "\n"), failure)
	return errors.Join(err, st.printCommits(pushed), st.printThreads("The threads", pull),
		expect(len(commits) == 1, "one commit"), expect(sawLog || !st.scripted(), "the build's log in the briefing"))
}
