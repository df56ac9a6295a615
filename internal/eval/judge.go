package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"adoagent/internal/cli"
	"adoagent/internal/host"
	"adoagent/internal/llm"
	"adoagent/internal/provider"
	"adoagent/internal/report"
	"adoagent/internal/safetext"
	"adoagent/internal/workspace"
)

var (
	//go:embed prompts/defects.md
	defectsPrompt string
	//go:embed prompts/label.md
	labelPrompt string
)

const rulingsSchema = `{"type":"object","additionalProperties":false,"required":["rulings"],"properties":{"rulings":` +
	`{"type":"array","items":{"type":"object","additionalProperties":false,"required":["finding","reason","yes"],` +
	`"properties":{"finding":{"type":"integer"},"reason":{"type":"string"},"yes":{"type":"boolean"}}}}}}`

// judgement is what the judge said of one review.
type judgement struct {
	Judge string `json:"judge"`
	Label label  `json:"label"`
	// Defects says which findings are true defects, and Matches which are the labelled one.
	Defects rulings `json:"defects"`
	Matches rulings `json:"matches"`
}

// ruling answers a question about one finding. Findings are numbered from 1.
type ruling struct {
	Finding int    `json:"finding"`
	Reason  string `json:"reason"`
	Yes     *bool  `json:"yes"`
}

type rulings []ruling

func (all rulings) countYes() (count int) {
	for _, r := range all {
		if r.Yes != nil && *r.Yes {
			count++
		}
	}
	return count
}

// judge is the command of that name.
func (e *evaluation) judge(ctx context.Context, cases []reviewCase) error {
	model, release, err := e.newJudge(ctx)
	if err != nil {
		return fmt.Errorf("set up the judge: %w", err)
	}
	defer release()
	err = e.each(ctx, cases, func(c reviewCase) error {
		o, err := e.results.review(c)
		if _, done := e.results.judgement(c); err != nil || done {
			return err
		}
		e.log.Infof("%s: judging.", c.ID)
		return caseJudge{model, e.log.Secrets, e.results.reviewDir(c), o.Review.Findings}.judge(ctx, c.label)
	})
	return errors.Join(err, e.printTable(cases))
}

// newJudge reads no INPUT_ variable: those are the reviewer's, and may hold the key of another provider.
func (e *evaluation) newJudge(ctx context.Context) (_ llm.Model, release func(), err error) {
	env := e.env.Without(func(name, _ string) bool { return host.IsAgentVariable(name) })
	if key := env.Get("JUDGE_API_KEY"); key != "" {
		env = env.With("INPUT_APIKEY", key)
	}
	settings, err := cli.ReviewSettings(e.modelFlags, env)
	if err != nil {
		return nil, nil, err
	}
	machine, err := workspace.NewMachine(ctx, e.log, env, settings)
	if err != nil {
		return nil, nil, err
	}
	return provider.For(workspace.Repository{Settings: settings, Machine: machine, Log: e.log}).Reviewer(ctx, nil)
}

// caseJudge judges the review in one folder.
type caseJudge struct {
	model    llm.Model
	secrets  *safetext.Secrets
	dir      string
	findings []report.Finding
}

// judge asks its two questions apart, so that the label cannot sway what counts as a true defect.
func (j caseJudge) judge(ctx context.Context, known label) error {
	evidence, err := os.ReadFile(filepath.Join(j.dir, evidenceFile))
	if err != nil {
		return err
	}
	result := judgement{Judge: j.model.Name(), Label: known}
	if result.Defects, err = j.ask(ctx, "defects", defectsPrompt, string(evidence)); err != nil {
		return err
	}
	if known.Defect != "" {
		prompt := safetext.Tagged("known_defect", known.File+"\n"+known.Defect)
		for i, f := range j.findings {
			prompt += showFinding(i+1, f)
		}
		if result.Matches, err = j.ask(ctx, "label", labelPrompt, prompt); err != nil {
			return err
		}
	}
	return writeJSON(filepath.Join(j.dir, judgementFile), result)
}

// ask gets one ruling for each finding, and keeps the exchange under the question's name.
func (j caseJudge) ask(ctx context.Context, question, system, prompt string) (rulings, error) {
	if len(j.findings) == 0 {
		return nil, nil
	}
	prompt = j.secrets.Mask(prompt)
	answer, err := j.model.Complete(ctx, llm.Request{
		System: system, Prompt: prompt, Schema: &llm.Schema{Name: "rulings", JSON: json.RawMessage(rulingsSchema)},
	})
	if err != nil {
		return nil, fmt.Errorf("ask the judge: %w", err)
	}
	path := filepath.Join(j.dir, "judge-"+question+".txt")
	if err := os.WriteFile(path, []byte(system+"\n"+prompt+"\n"+safetext.Tagged("answer", answer)), 0o600); err != nil {
		return nil, err
	}
	all, err := readRulings(answer, len(j.findings))
	if err != nil {
		return nil, fmt.Errorf("read the judge's answer in %s: %w", path, err)
	}
	return all, nil
}

// readRulings is strict, since a missing ruling would count as a no.
func readRulings(answer string, findings int) (rulings, error) {
	var read struct{ Rulings rulings }
	// A model may put a code fence around the object.
	object := answer[max(0, strings.Index(answer, "{")):]
	if err := json.NewDecoder(strings.NewReader(object)).Decode(&read); err != nil {
		return nil, err
	}
	for number := 1; number <= findings; number++ {
		if !slices.ContainsFunc(read.Rulings, func(r ruling) bool { return r.Finding == number && r.Yes != nil }) {
			return nil, fmt.Errorf("it has no ruling on finding %d", number)
		}
	}
	if len(read.Rulings) != findings {
		return nil, fmt.Errorf("it has %d rulings on %d findings", len(read.Rulings), findings)
	}
	return read.Rulings, nil
}
