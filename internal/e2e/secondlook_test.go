package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// denseChange adds a file with six wrong lines, and has the model find the first five.
func denseChange(w *world) (sixth finding) {
	w.push("feature", values{"app/fees.js": "const a = NaN;\nconst b = -1;\nconst c = '3';\nconst d = 1 / 0;\n" +
		"const e = null;\nconst f = [];\n"})
	var found []finding
	for i, title := range []string{"No number", "Negative fee", "Text for a sum", "Infinite charge", "Null", "A list"} {
		found = append(found, finding{File: "app/fees.js", Line: i + 1, Severity: "medium", Title: title, Body: title})
	}
	w.reviewerFinds(found[:5]...)
	return found[5]
}

func TestADenseChangeGetsASecondLookInTheSameConversation(t *testing.T) {
	w := newWorld(t)
	sixth := denseChange(w)
	w.model.On("Look again.", model.Compute(func(turn model.Turn) model.Step {
		assert.Regexp(t, `(?s)change.*Negative fee.*Look again`, turn.Body)
		return model.Say(verdict{Findings: []finding{sixth}}.String())
	}))
	w.review(agent.Succeeded, values{"language": "Deutsch"})
	assert.Len(t, w.findings(), 6)
	assert.Contains(t, w.summary(), "It adds a tax.")
	assert.Equal(t, 1, strings.Count(last(w.model.Prompts()), "const b = -1;"), "the verifier gets each line once")
	assert.Contains(t, w.model.Turns()[0].System, "this language: Deutsch")
}

func TestAFailedSecondLookLosesNothing(t *testing.T) {
	for name, step := range map[string]model.Step{"refused": model.Fail(400, "No."), "unreadable": model.Say("Nothing more.")} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			denseChange(w)
			w.model.On("Look again.", step)
			w.review(agent.Succeeded, nil)
			assert.Len(t, w.findings(), 5)
		})
	}
}

func TestTheVerifierSeesWhatAFindingCitesAndCorrectsItsSeverity(t *testing.T) {
	w := newWorld(t)
	cites := wrongRate()
	cites.Body = "`app/cart.js:2` multiplies by it."
	w.reviewerFinds(cites)
	w.model.On("<candidate", model.Say(`{"checks":[{"number":0,"objection":"None.","severity":"low"}],"confirmed":[0]}`))
	w.review(agent.Succeeded, nil)
	assert.Contains(t, last(w.model.Prompts()), "2| const b = 2;")
	assert.Contains(t, w.onlyFinding().Comments[0].Content, "LOW: The rate")
}

func TestTheModelCanNameOtherPlacesOfOneMistake(t *testing.T) {
	w := newWorld(t)
	denseChange(w)
	w.reviewerDoes(model.Say(`{"findings":[{"file":"app/fees.js","line":1,"severity":"high","title":"Not a sum",` +
		`"also":[{"file":"app/fees.js","line":9,"snippet":"const d = 1 / 0;"},{"file":"nowhere.js","line":1}]}]}`))
	w.review(agent.Succeeded, nil)
	assert.Contains(t, w.onlyFinding().Comments[0].Content, "app/fees.js:4")
	assert.NotContains(t, w.onlyFinding().Comments[0].Content, "nowhere.js")
}
