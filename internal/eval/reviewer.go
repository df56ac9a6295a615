package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"adoagent/internal/cli"
	"adoagent/internal/config"
	"adoagent/internal/proc"
	"adoagent/internal/report"
	"adoagent/internal/safetext"
)

// maxDescriptionBytes keeps a command line within what Windows takes.
const maxDescriptionBytes = 16_000

// reviewer runs the binary that is measured.
type reviewer struct {
	binary, name, from string
	flags              []string
	env                proc.Env
	model              config.Model
	secrets            *safetext.Secrets
	// takesTitle is false for a release from before --title.
	takesTitle bool
}

func (e *evaluation) newReviewer(ctx context.Context) (r reviewer, err error) {
	settings, err := cli.ReviewSettings(e.modelFlags, e.env)
	if err != nil {
		return r, err
	}
	r = reviewer{from: e.from, flags: e.modelFlags, env: e.env, model: settings.Model, secrets: e.log.Secrets}
	if r.model.KeyIsSecret() {
		r.secrets.Add("apiKey", r.model.APIKey)
	}
	if r.from == "" {
		return r, errors.New("say where the repositories are with --from, or FROM for make")
	} else if _, notFolder := os.Stat(r.from); notFolder == nil {
		if r.from, err = filepath.Abs(r.from); err != nil {
			return r, err
		}
	}
	path, findErr := exec.LookPath(e.binary)
	r.binary, err = filepath.Abs(path)
	content, readErr := os.ReadFile(r.binary)
	var help strings.Builder
	if err = cmp.Or(findErr, err, readErr); err == nil {
		err = proc.Run(ctx, proc.Command{Path: r.binary, Args: []string{"review", "--help"}, Env: r.env, Stdout: &help})
	}
	if err != nil {
		return r, fmt.Errorf("run %s: %w; run make build, or check --binary", e.binary, err)
	}
	r.name = fmt.Sprintf("%s %s, binary %.4x", r.model.Provider, r.model.Name, sha256.Sum256(content))
	r.takesTitle = strings.Contains(help.String(), "--title ")
	return r, nil
}

// review reviews one case, and keeps the requests, the log and the evidence in dir. The planter may be nil.
func (r reviewer) review(ctx context.Context, c reviewCase, dir string, planted *planter) outcome {
	o := outcome{Commits: c.commits, Reviewer: r.name}
	var err error
	if o.Review, err = r.reviewInNewCheckout(ctx, c, dir, planted); err != nil {
		o.Failure = r.secrets.Clean(err.Error())
	}
	return o
}

func (r reviewer) reviewInNewCheckout(
	ctx context.Context, c reviewCase, dir string, planted *planter,
) (review report.Review, err error) {
	if err := emptyDir(dir); err != nil {
		return review, err
	}
	scratch, err := os.MkdirTemp("", "adoagent-eval-")
	if err != nil {
		return review, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	source := strings.TrimRight(r.from, "/") + "/" + c.Repo
	k, err := newCheckout(ctx, filepath.Join(scratch, "checkout"), r.env, source, c.commits)
	if err != nil {
		return review, err
	}
	if r.model.Provider == config.Copilot {
		review, err = r.runWithCopilot(ctx, k, dir, scratch)
	} else {
		review, err = r.runWithProxy(ctx, k, dir, planted)
	}
	if err != nil {
		return review, err
	}
	evidence, err := k.evidence(ctx, review.Findings)
	return review, errors.Join(err, os.WriteFile(filepath.Join(dir, evidenceFile), []byte(evidence), 0o600))
}

func (r reviewer) runWithProxy(ctx context.Context, k checkout, dir string, planted *planter) (report.Review, error) {
	p := &proxy{dir: filepath.Join(dir, requestsDir), secrets: r.secrets, planter: planted}
	if !r.takesTitle {
		// The real title goes in place of that release's fixed one, so that the comparison is fair.
		fixed, actual := inJSON("Work in progress, to be merged into "+baseBranch), inJSON(k.title+"\n\n"+k.description)
		p.rewrite = func(request []byte) []byte { return bytes.Replace(request, fixed, actual, 1) }
	}
	address, stop, err := p.start(ctx, r.model.Endpoint+r.model.Query)
	if err != nil {
		return report.Review{}, err
	}
	defer stop()
	env, flags := pointAt(address, r.model.Provider, k.env)
	review, err := r.run(ctx, k, dir, env, flags)
	usage, keepErr := p.totals()
	if review.Usage.Requests == 0 || planted != nil {
		// An older release reports no usage, and planted answers cost nothing.
		review.Usage = usage
	}
	if err == nil && planted == nil && usage.Requests == 0 {
		err = errors.New("the model was asked nothing: the change is empty, or all its files are left out")
	}
	return review, errors.Join(err, keepErr)
}

// runWithCopilot keeps the prompts that the binary saves, as the Copilot CLI has no endpoint for a proxy to stand in.
func (r reviewer) runWithCopilot(ctx context.Context, k checkout, dir, scratch string) (report.Review, error) {
	env := k.env.With("INPUT_DEBUG", "true").With("TMPDIR", scratch).With("TMP", scratch)
	review, err := r.run(ctx, k, dir, env, nil)
	if err != nil {
		return review, err
	}
	return review, os.CopyFS(filepath.Join(dir, requestsDir), os.DirFS(filepath.Join(scratch, "ai_prompts")))
}

// pointAt gives the environment and the flags that make an address the provider's endpoint.
func pointAt(address, provider string, env proc.Env) (_ proc.Env, flags []string) {
	switch provider {
	case config.OpenAI:
		env = env.With("OPENAI_BASE_URL", address)
	case config.Anthropic:
		env = env.With("ANTHROPIC_BASE_URL", address)
	case config.Google:
		env = env.With("GOOGLE_GEMINI_BASE_URL", address)
	case config.VertexAI:
		env = env.With("GOOGLE_VERTEX_BASE_URL", address)
	case config.Azure:
		flags = []string{"--azure-api-endpoint", address}
	case config.OpenAICompatible:
		flags = []string{"--openai-compatible-api-endpoint", address}
	case config.Ollama:
		flags = []string{"--ollama-api-endpoint", address}
	}
	return env, flags
}

// run starts the binary. Anything but a complete review is an error.
func (r reviewer) run(
	ctx context.Context, k checkout, dir string, env proc.Env, flags []string,
) (review report.Review, err error) {
	args := slices.Concat([]string{"review"}, r.flags, flags, []string{"--format=json", "--base=" + baseBranch})
	if r.takesTitle {
		args = append(args, "--title="+k.title, "--description="+safetext.Head(k.description, maxDescriptionBytes))
	}
	var stdout, stderr bytes.Buffer
	command := proc.Command{Path: r.binary, Args: args, Dir: k.dir, Env: env, Stdout: &stdout, Stderr: &stderr}
	runErr := proc.Run(ctx, command)
	err = os.WriteFile(filepath.Join(dir, logFile), stderr.Bytes(), 0o600)
	switch readErr := json.Unmarshal(stdout.Bytes(), &review); {
	case readErr != nil:
		err = fmt.Errorf("the binary printed no review: %w: %s", cmp.Or(runErr, readErr), safetext.Tail(stderr.String(), 500))
	case !review.Complete:
		err = errors.New(cmp.Or(review.Error, "the review is incomplete"))
	case strings.Contains(stderr.String(), "verification failed"):
		// To the binary this is only a warning, but the findings would pass for verified ones.
		err = fmt.Errorf("verification failed: see %s", filepath.Join(dir, logFile))
	}
	return review, err
}

// review is the command of that name.
func (e *evaluation) review(ctx context.Context, cases []reviewCase) error {
	r, err := e.newReviewer(ctx)
	if err != nil {
		return err
	}
	err = e.each(ctx, cases, func(c reviewCase) error {
		if done, err := e.results.review(c); err == nil {
			e.log.Infof("%s: already reviewed, by %s.", c.ID, done.Reviewer)
			return nil
		}
		e.log.Infof("%s: reviewing.", c.ID)
		dir := e.results.reviewDir(c)
		if err := writeJSON(filepath.Join(dir, resultFile), r.review(ctx, c, dir, nil)); err != nil {
			return err
		}
		_, err := e.results.review(c)
		return err
	})
	return errors.Join(err, e.printTable(cases))
}
