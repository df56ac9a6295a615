package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim/model"
	"adoagent/internal/sim/providers"
)

// TestWithTheBinary builds the binary once for all the tests that drive it.
func TestWithTheBinary(t *testing.T) {
	binary := buildBinary(t)
	for name, test := range map[string]func(*world){
		"review and judge": reviewAndJudge, "failures": failuresAreNoResults, "verification": measuresVerification,
		"older release": olderRelease, "copilot": reviewsWithCopilot,
	} {
		t.Run(name, func(t *testing.T) { test(newWorld(t, binary)) })
	}
	for _, provider := range strings.Fields("openai openaicompatible azure anthropic google vertexai ollama") {
		t.Run(provider, func(t *testing.T) { worksOn(newWorld(t, binary), provider) })
	}
}

func scriptReview(reviewer *model.Server) {
	reviewer.On("", model.Tool("read_file", map[string]string{"path": "price.py"}), model.Say(twoFindings))
	reviewer.On("<candidate", model.Say(`{"confirmed":[0,1]}`))
}

func sayRulings(first, second bool) model.Step {
	return model.Say(fmt.Sprintf(`{"rulings":[{"finding":1,"yes":%t},{"finding":2,"yes":%t}]}`, first, second))
}

func reviewAndJudge(w *world) {
	reviewer, flags := w.model("INPUT_APIKEY")
	scriptReview(reviewer)
	out := w.eval(exitOK, flags, "review", "--only", "labelled")
	asked := len(reviewer.Turns())
	assert.Regexp(w, fmt.Sprintf(`labelled - 2 - [1-9]\d+ %d All \(1 of 1 cases\)`, asked), out)
	assert.Contains(w, reviewer.Prompts()[0], "Title: Raise the rate\n\nFinance asked for <this>.")
	for i, turn := range reviewer.Turns() {
		assert.Equal(w, turn.Body, w.read(fmt.Sprintf("out/reviews/labelled/requests/%03d.request.json", i+1)))
	}
	assert.Contains(w, w.read("out/reviews/labelled/requests/001.answer.json"), "read_file")

	out = w.eval(exitOK, flags, "review")
	assert.Contains(w, out, "labelled: already reviewed")
	assert.Len(w, reviewer.Turns(), 2*asked)
	assert.Contains(w, w.read("out/reviews/plain/evidence.txt"), "-    return cents * 1\n")

	judge, flags := w.model("JUDGE_API_KEY")
	judge.On("<diff>", sayRulings(true, false))
	judge.On("<known_defect>", model.Say(`{"rulings":[{"finding":1,"yes":true}]}`))
	assert.Contains(w, w.eval(exitSomeFailed, flags, "judge"), "no ruling on finding 2")
	judge.On("<known_defect>", sayRulings(true, true))
	out = w.eval(exitOK, flags, "judge")
	assert.Regexp(w, `labelled 1 of 1 2 1 of 2 .* plain - 2 1 of 2 .* All \(2 of 2 cases\) 1 of 1 4 2 of 4 `, out)
	assert.Contains(w, w.read("out/reviews/labelled/judge-defects.txt"), "2|     return cents * 30")
	assert.NotContains(w, w.read("out/reviews/labelled/judge-defects.txt"), knownDefect)

	w.write("cases.json", []reviewCase{{"labelled", commits{Repo: "team/shop", Head: w.head}, label{Defect: "Another."}}})
	judge.On("<known_defect>", sayRulings(false, false))
	assert.Contains(w, w.eval(exitOK, flags, "judge"), "labelled 0 of 1 2 1 of 2")
}

func failuresAreNoResults(w *world) {
	reviewer, flags := w.model("OPENAI_API_KEY")
	for _, failing := range []string{"", "<candidate"} {
		scriptReview(reviewer)
		reviewer.On(failing, model.Fail(400, "not for "+reviewer.Key))
		out := w.eval(exitSomeFailed, flags, "review", "--only", "labelled")
		assert.Contains(w, out, "labelled no result All (0 of 1 cases) - 0 -")
		assert.Contains(w, w.read("out/reviews/labelled/requests/*.error-400.json"), "not for ")
		assert.NotContains(w, w.read("out/reviews/labelled/requests/*"), reviewer.Key)
	}
	scriptReview(reviewer)
	assert.Contains(w, w.eval(exitSomeFailed, append(flags, "--exclude-paths=*.py"), "review"), "All (0 of 2 cases)")
	assert.Contains(w, w.eval(exitOK, flags, "review"), "All (2 of 2 cases) - 4 -")
}

func measuresVerification(w *world) {
	verifier, flags := w.model("OPENAI_API_KEY")
	assert.Contains(w, w.eval(exitSomeFailed, flags, "verify", w.plant()), "labelled no result")
	verifier.On("<candidate", model.Say(`{"confirmed":[0,2]}`))
	out := w.eval(exitSomeFailed, append(flags, "--enable-verification=false"), "verify", w.plant())
	assert.Contains(w, out, "that verification is on")

	before := len(verifier.Turns())
	assert.Regexp(w, `labelled 1 of 1 1 of 2 \d+ 1 All 1 of 1 1 of 2`, w.eval(exitOK, flags, "verify", w.plant()))
	assert.Contains(w, w.eval(exitOK, flags, "verify", w.plant()), "already verified")
	assert.Len(w, verifier.Turns(), before+1)
}

// olderRelease hides the binary's --title and its count of requests.
func olderRelease(w *world) {
	if runtime.GOOS == "windows" {
		w.Skip("the stand-in for the older release is a shell script")
	}
	script := "#!/bin/sh\n'" + w.binary + `' "$@" | sed -e '/--title /d' -e 's/"usage"/"other"/'` + "\n"
	w.binary = w.path("older")
	require.NoError(w, os.WriteFile(w.binary, []byte(script), 0o700))
	reviewer, flags := w.model("OPENAI_API_KEY")
	scriptReview(reviewer)
	out := w.eval(exitOK, flags, "review", "--only", "labelled")
	assert.Regexp(w, fmt.Sprintf(`labelled - 2 - [1-9]\d+ %d All`, len(reviewer.Turns())), out)
	assert.Contains(w, reviewer.Prompts()[0], "Title: Raise the rate\n\nFinance asked for <this>.")
}

func reviewsWithCopilot(w *world) {
	if _, err := exec.LookPath("copilot"); err != nil {
		w.Skip("the Copilot CLI is not on PATH: run make test")
	}
	reviewer, _ := w.model("COPILOT_PROVIDER_API_KEY")
	reviewer.On("", model.Say(`{"summary":"Fine.","findings":[]}`))
	w.env = append(w.env, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+reviewer.URL+"/v1",
		"COPILOT_MODEL="+model.Name, "COPILOT_GITHUB_TOKEN=github_pat_0123456789")
	assert.Contains(w, w.eval(exitOK, []string{"--ai-provider=copilot"}, "review", "--only", "labelled"), "All (1 of 1")
	assert.Contains(w, w.read("out/reviews/labelled/requests/*"), "Title: Raise the rate")
}

func worksOn(w *world, provider string) {
	server, err := providers.Start(w.Context(), provider, func(call providers.Call) providers.Reply {
		if strings.Contains(call.Prompt, "<candidate") {
			return providers.Reply{Text: `{"confirmed":[0]}`}
		}
		return providers.Reply{Text: twoFindings}
	})
	require.NoError(w, err)
	defer server.Close()
	for name, value := range server.Env() {
		w.env = w.env.With(name, value)
	}
	for name, value := range server.Inputs() {
		w.env = w.env.With("INPUT_"+strings.ToUpper(name), value)
	}
	assert.Contains(w, w.eval(exitOK, nil, "review", "--only", "labelled"), "labelled - 1 -")
	o, err := readJSON[outcome](w.path("out/reviews/labelled/result.json"))
	require.NoError(w, err)
	assert.Equal(w, len(server.Calls()), o.Review.Usage.Requests)
	assert.Regexp(w, `labelled 1 of 1 0 of 2 [1-9]\d+ 1 All`, w.eval(exitOK, nil, "verify", w.plant()))
}

func TestTheCheckoutHoldsNothingAfterHead(t *testing.T) {
	w := newWorld(t, "")
	for _, source := range []string{w.path("mirrors/team/shop"), "file://" + w.path("mirrors/team/shop")} {
		k, err := newCheckout(t.Context(), t.TempDir(), w.env, source, commits{Base: w.first, Head: w.head})
		require.NoError(t, err)
		objects, err := k.git(t.Context(), "cat-file", "--batch-all-objects", "--batch")
		require.NoError(t, err)
		assert.Contains(t, objects, "cents * 30")
		assert.NotContains(t, objects, "mended")
		assert.NotContains(t, objects, w.fix)

		_, err = newCheckout(t.Context(), t.TempDir(), w.env, source, commits{Base: w.fix, Head: w.head})
		assert.ErrorContains(t, err, "no ancestor")
	}
}

func TestBadCasesAreRefused(t *testing.T) {
	w := newWorld(t, "")
	good := commits{Repo: "shop", Head: w.head}
	for want, cases := range map[string][]reviewCase{
		"has no cases":     {},
		"an id of letters": {{ID: "../up", commits: good}},
		"no other case":    {{ID: "a", commits: good}, {ID: "A", commits: good}},
		"all 40 digits":    {{ID: "a", commits: commits{Repo: "shop", Head: "main"}}},
		`no case "a"`:      {{ID: "b", commits: good}},
	} {
		w.write("cases.json", cases)
		assert.Contains(t, w.eval(exitUsage, nil, "table", "--only", "a"), want)
	}
}

func TestLaterReviewRequestsFindNothing(t *testing.T) {
	p := &planter{findings: []plantedFinding{{claim: claim{Title: "Planted"}}}}
	first, _ := p.answer("/chat/completions", inJSON("a change that holds <candidate"))
	second, answered := p.answer("/chat/completions", inJSON("What is left?"))
	assert.Contains(t, string(first), "Planted")
	assert.True(t, answered)
	assert.NotContains(t, string(second), "Planted")
}
