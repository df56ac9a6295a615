package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/git"
	"adoagent/internal/host"
	"adoagent/internal/proc"
	"adoagent/internal/prreview"
	"adoagent/internal/workspace"
)

// reviewFlags are the flags of adoagent review.
type reviewFlags struct {
	inputFlags
	base, pr, format, failOn string
	post                     bool
	intent                   prreview.Intent
}

func (f *reviewFlags) declare() {
	f.StringVar(&f.base, "base", "",
		"The `REF` to compare with. Empty takes the remote's default branch, else main or master.")
	f.StringVar(&f.intent.Title, "title", "", "Tell the model what the work is for, as a pull request's title would.")
	f.StringVar(&f.intent.Description, "description", "", "The same, for its description.")
	f.StringVar(&f.pr, "pr", "", "Review the pull request at this `URL` instead.")
	f.BoolVar(&f.post, "post", false, "Post the review on the pull request.")
	f.StringVar(&f.format, "format", "text", "One of text, json, sarif.")
	f.StringVar(&f.failOn, "fail-on", "", "Exit with 1 if a finding has this `SEVERITY` or a graver one.")
	f.declareInputs()
}

func (f *reviewFlags) check(settings config.Settings) error {
	f.format, f.failOn = strings.ToLower(f.format), strings.ToLower(f.failOn)
	switch failOn := config.Severity(f.failOn); {
	case !slices.Contains([]string{"text", "json", "sarif"}, f.format):
		return fmt.Errorf("--format is %q: use text, json or sarif", f.format)
	case failOn != "" && failOn.Rank() < 0:
		return fmt.Errorf("--fail-on is %q: use one of %s", failOn, strings.Join(config.Severities(), ", "))
	case failOn != "" && !failOn.Reaches(settings.Review.MinSeverity):
		return fmt.Errorf("--fail-on %s would miss the findings that are held back: add --min-severity %[1]s", failOn)
	case f.pr != "" && f.base != "":
		return errors.New("a pull request has its own base: use --pr or --base")
	case f.pr != "" && f.intent != prreview.Intent{}:
		return errors.New("a pull request has its own title and description: leave out --title and --description")
	case f.post && f.pr == "":
		return errors.New("--post needs --pr")
	}
	for _, in := range f.inputs() {
		if in.NeedsPost && f.Changed(in.Flag()) && !f.post {
			return fmt.Errorf("--%s needs --post", in.Flag())
		}
	}
	return settings.ModelProblem()
}

// ReviewSettings reads a command line and its environment as adoagent review does. It passes over unknown flags,
// which may be those of another release.
func ReviewSettings(args []string, env proc.Env) (config.Settings, error) {
	flags := &reviewFlags{inputFlags: newFlags("review", config.ReviewCommand)}
	flags.declare()
	flags.ParseErrorsAllowlist.UnknownFlags = true
	if err := flags.Parse(args); err != nil {
		return config.Settings{}, err
	}
	settings, err := flags.settings(env)
	return settings, cmp.Or(err, settings.ModelProblem())
}

// reviewSubject is what the flags say to review: a checkout against its base, or a pull request.
type reviewSubject struct {
	checkout    *git.Repo
	base        git.Base
	address     azdo.Address
	pullRequest int
}

func (f *reviewFlags) subject(ctx context.Context, env proc.Env) (s reviewSubject, err error) {
	if f.Changed("pr") {
		s.address, s.pullRequest, err = pullRequestAt(f.pr)
		return s, err
	}
	if s.checkout, err = git.Discover(ctx, env); err == nil {
		s.base, err = s.checkout.FindBase(ctx, f.base)
	}
	return s, err
}

func runReview(ctx context.Context, p Process, args []string) int {
	flags := &reviewFlags{inputFlags: newFlags("review", config.ReviewCommand)}
	flags.declare()
	if code, done := parseFlags(p, flags.FlagSet, args); done {
		return code
	}
	settings, err := flags.settings(p.Env)
	var subject reviewSubject
	if err = cmp.Or(err, flags.check(settings)); err == nil {
		subject, err = flags.subject(ctx, p.Env)
	}
	if err != nil {
		return flags.misuse(p, err)
	}

	log := host.Terminal(p.Stderr)
	var result prreview.Result
	if repo, err := openAsUser(ctx, log, p, settings, subject.address); err != nil {
		result.Err = err
	} else if subject.checkout != nil {
		result = prreview.Local(ctx, repo, subject.checkout, subject.base, flags.intent)
	} else if err := tokenProblem(ctx, repo); err != nil {
		return flags.misuse(p, err)
	} else {
		result = reviewPullRequest(ctx, repo, subject.pullRequest, flags.post)
	}
	if result.Err == nil && result.Limited {
		result.Err = errors.New("some changed text was not reviewed, because it passed a limit: " +
			"raise the limit that is named beside the file, or leave the file out with --exclude-paths")
	}
	for _, warning := range result.Warnings {
		log.Warn(warning)
	}
	if err = errors.Join(result.Err, result.Printout(log).Write(p.Stdout, flags.format, p.Version)); err != nil {
		log.Error(err)
	}
	fails := func(f prreview.Finding) bool { return f.Severity.Reaches(config.Severity(flags.failOn)) }
	switch {
	case slices.ContainsFunc(result.Findings, fails):
		return exitFailed
	case err != nil:
		return exitIncomplete
	}
	return exitOK
}

func reviewPullRequest(ctx context.Context, repo workspace.Repository, id int, post bool) prreview.Result {
	pr, threads, err := repo.ReadPullRequest(ctx, id)
	if err != nil {
		return prreview.Result{Err: err}
	}
	options := prreview.Options{PullRequest: pr, Threads: threads, Mode: prreview.Post, Step: terminalReviewer}
	if !post {
		repo.Log.Infof("Fetching pull request %d: %s", id, pr.Title)
		options.Mode = prreview.Print
	} else if reason := prreview.SkipReason(pr, repo.Settings.Review); reason != "" {
		return prreview.Result{Err: fmt.Errorf("%s: leave out --post to print a review", reason)}
	}
	result := prreview.Review(ctx, repo, options)
	if result.Superseded {
		result.Err = errors.New("the review was not posted, since a later push has been reviewed meanwhile: run again")
	}
	return result
}
