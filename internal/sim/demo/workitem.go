package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/sim"
	"adoagent/internal/sim/model"
)

func playWorkItem(ctx context.Context, st *stage) error {
	s := st.server
	before, err := s.Commit(s.Contributor,
		sim.Change{Message: "Add the cart", Files: map[string]string{"src/cart.js": cartSource}})
	if err != nil {
		return err
	}
	id, err := s.AddWorkItem(s.Contributor, sim.NewWorkItem{
		Type: "User Story", Title: "Count the items in the cart", Tags: []string{"pilot"}, Fields: map[string]any{
			"System.Description": "<div>Add <b>count(items)</b> in a new file src/count.js. It sums the quantities.</div>",
		},
	})
	if err != nil {
		return err
	}
	st.model.On("Count the items",
		model.Create("src/count.js",
			"export function count(items) {\n  return items.reduce((sum, item) => sum + item.quantity, 0);\n}\n"),
		model.Say("I added `count` in src/count.js."))

	fmt.Println("A scheduled build with mode: workItems and autoMerge. The repository has no policy to wait for.")
	if err := errors.Join(printItem(s, id),
		st.build(ctx, "ADOCodingAgent", 0, map[string]string{"mode": "workItems", "autoMerge": "true"})); err != nil {
		return err
	}
	item, err := s.WorkItem(id)
	pulls := s.PullRequests()
	return errors.Join(err, st.printCommits(before+"..main"), printItem(s, id),
		expect(len(pulls) == 1 && pulls[0].Status == "completed" && slices.Contains(pulls[0].WorkItems, id),
			"one linked, merged pull request"),
		expect(slices.Contains(item.Tags, "pilot-done"), "the tag pilot-done"))
}

func printItem(s *sim.Server, id int) error {
	item, err := s.WorkItem(id)
	heading(fmt.Sprintf("%s %d: %s [%s]", item.Type, id, item.Title, strings.Join(item.Tags, ", ")))
	for _, comment := range item.Comments {
		indented("  ", regexp.MustCompile(`<[^>]+>`).ReplaceAllString(comment.Text, " "))
	}
	return err
}
