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
	discountBranch = "feature/discounts"
	cartSource     = `export function total(items) {
  return items.reduce((sum, item) => sum + item.price * item.quantity, 0);
}
`
	discountSource = `export function applyDiscount(price, percent) {
  return price - (price * percent) / 100;
}
`
	rangeCheck = `  if (!(percent >= 0 && percent <= 100)) {
    throw new RangeError("percent must be between 0 and 100");
  }
`
)

// request is a comment of the scene, with what the scripted model does about it.
type request struct {
	by     sim.Identity
	thread sim.NewThread
	script []model.Step // none for a request that must be refused
	id     int
}

func commentRequests(s *sim.Server) []request {
	return []request{
		{
			by: s.Contributor,
			thread: sim.NewThread{
				Text: "AI: throw a RangeError when percent is outside 0 to 100", File: "src/discount.js", Line: 2,
			},
			script: []model.Step{
				model.View("src/discount.js"),
				model.Edit("src/discount.js", "  return price", rangeCheck+"  return price"),
				model.Say("applyDiscount now throws a RangeError unless percent is between 0 and 100."),
			},
		},
		{
			by:     s.Contributor,
			thread: sim.NewThread{Text: "AI: start a CHANGELOG.md that mentions discounts"},
			script: []model.Step{
				model.Create("CHANGELOG.md", "# Changelog\n\n- Add percentage discounts.\n"),
				model.Say("I added CHANGELOG.md with an entry for discounts."),
			},
		},
		{
			by:     s.Contributor,
			thread: sim.NewThread{Text: "AI: does anything call applyDiscount yet? Change nothing."},
			script: []model.Step{
				model.Bash("grep -rn applyDiscount src"),
				model.Say("No. It is defined in src/discount.js and has no callers."),
			},
		},
		{by: s.Reader, thread: sim.NewThread{Text: "AI: make every discount 100 percent"}},
	}
}

func playComments(ctx context.Context, st *stage) error {
	s := st.server
	pull, err := openDiscountPull(s)
	if err != nil {
		return err
	}
	requests := commentRequests(s)
	for i, r := range requests {
		if requests[i].id, err = s.AddThread(r.by, pull, r.thread); err != nil {
			return err
		}
		if r.script != nil {
			st.model.On(strings.TrimPrefix(r.thread.Text, "AI: "), r.script...)
		}
	}
	title := fmt.Sprintf("Pull request %d. The Contributor may push; the Reader may not", pull)
	if err := st.printThreads(title, pull); err != nil {
		return err
	}

	pushed := s.Tip(discountBranch) + ".." + discountBranch
	if err := st.build(ctx, "ADOCodingAgent", pull, nil); err != nil {
		return err
	}
	if err := errors.Join(st.printCommits(pushed), st.printThreads("Threads afterwards", pull),
		checkCommits(st, pushed), checkReplies(s, pull, requests)); err != nil {
		return err
	}

	fmt.Println("\nThe push starts another build, which must find nothing left to do.")
	writes := len(s.Writes())
	return errors.Join(st.build(ctx, "ADOCodingAgent", pull, nil),
		expect(len(s.Writes()) == writes, "the second build to write nothing"))
}

func openDiscountPull(s *sim.Server) (int, error) {
	_, err := s.Commit(s.Contributor, sim.Change{Message: "Add the cart", Files: map[string]string{
		"README.md": "# Storefront\n", "src/cart.js": cartSource,
	}})
	if err = errors.Join(err, s.CreateBranch(s.Contributor, discountBranch, "main")); err != nil {
		return 0, err
	}
	change := sim.Change{
		Branch: discountBranch, Message: "Add discounts", Files: map[string]string{"src/discount.js": discountSource},
	}
	if _, err := s.Commit(s.Contributor, change); err != nil {
		return 0, err
	}
	s.Protect("main")
	return s.CreatePullRequest(s.Contributor, sim.NewPullRequest{
		Source: discountBranch, Title: "Add discounts", Description: "Takes a percentage off a price.",
	})
}

func checkCommits(st *stage, pushed string) error {
	commits, err := st.server.Log(pushed)
	source, sourceErr := st.server.File(discountBranch, "src/discount.js")
	_, changelogErr := st.server.File(discountBranch, "CHANGELOG.md")
	return errors.Join(err, sourceErr, changelogErr,
		expect(len(commits) == 2, fmt.Sprintf("two pushed commits, but found %d", len(commits))),
		expect(strings.Contains(source, "RangeError"), "a range check in src/discount.js"))
}

func checkReplies(s *sim.Server, pull int, requests []request) error {
	var problems []error
	for _, r := range requests {
		thread, err := s.Thread(pull, r.id)
		if err != nil {
			return err
		}
		where := fmt.Sprintf(" in thread %d", r.id)
		problems = append(problems,
			expect(len(thread.Comments) == 2 && thread.Last().Author == s.BuildService, "one reply"+where))
		if r.script == nil {
			problems = append(problems,
				expect(strings.Contains(thread.Last().Content, "allowedUsers"), "a refusal that names allowedUsers"+where))
		} else {
			problems = append(problems, expect(thread.Status == "closed" || thread.Status == "fixed", "a closed status"+where))
		}
	}
	return errors.Join(problems...)
}
