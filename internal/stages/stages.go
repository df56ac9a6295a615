// Package stages walks the fixed list of stages that both tasks share.
package stages

import (
	"context"
	"slices"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/config"
	"adoagent/internal/edit"
	"adoagent/internal/git"
	"adoagent/internal/host"
	"adoagent/internal/proc"
	"adoagent/internal/review"
	"adoagent/internal/safetext"
	"adoagent/internal/transport"
	"adoagent/internal/trust"
)

// Job is what a run is given. It is passed by value, so what one stage adjusts, no other sees.
type Job struct {
	Host     *host.Host
	Settings config.Settings
	Service  *azdo.Client
	Trust    *trust.Policy
	Network  transport.Network
	// Credentials are the tokens and keys that the job itself signs in with.
	Credentials *safetext.Secrets
	// Env is for child processes; the task's inputs and the pipeline's secrets are not in it.
	Env proc.Env
	// GitEnv is Env with git's configuration as it was at the first call, which precedes any model.
	GitEnv func() (proc.Env, error)
	// OnReview, if set, is shown a pull request's review before it is posted.
	OnReview func(*review.Change, review.Result)
	// Seed, if set, gives a new clone the objects that are at hand.
	Seed                func(context.Context, *git.Repo) error
	ToolsDir, TempDir   string
	BuildID, ReviewerID string
}

// Target is what a run works on.
type Target struct {
	// PullRequestID is zero in a branch build.
	PullRequestID int
	// Ref is the branch of a branch build.
	Ref string
	// Commit is the commit being built, or for a pull request the tip of its source.
	Commit        string
	StartedByPush bool
	// Checkout may hold no repository, as with checkout: none.
	Checkout string
	// Foreign is set when the checkout is of another repository.
	Foreign bool
	// Cloned is set when we made the checkout, perhaps after a model has run.
	Cloned bool
	// RemoteURL is the address that the checkout came from, if known.
	RemoteURL string
	// NoPush says why commits cannot be pushed, if so.
	NoPush error
}

// ownCheckout is the checkout, if it is of the repository that the run works on.
func (t Target) ownCheckout() string {
	if t.Foreign {
		return ""
	}
	return t.Checkout
}

// Run walks the stages.
func (j Job) Run(ctx context.Context, target Target) (report Report) {
	env, err := j.preCommands(ctx, target.Checkout)
	if err != nil {
		return j.Failure(err).And(j.tellAskers(ctx, target, err))
	}
	work, err := j.survey(ctx, target)
	if err != nil {
		return j.Failure(err)
	}
	shop, err := j.openWorkshop(ctx, work, env, work.needsEditor()) // Copilot CLI, git init
	if err != nil {
		return j.Failure(err)
	}
	defer func() { report = report.And(j.giveBack(ctx, shop.loan)) }()

	prompted := j.copilotPrompt(ctx, work, shop)
	committed, scanned := j.threadScan(ctx, work, shop)
	findings, reviewed := j.review(ctx, work)
	shop, fixes, fixed := j.autoFix(ctx, work, findings, shop, env)
	delivery, pushed := j.commitAndPush(ctx, work, shop.branch)
	replied := j.reply(ctx, work, append(committed, fixes...), delivery)
	return j.promptReport(prompted, delivery, shop.repositoryURL).And(scanned, reviewed, fixed, pushed, replied)
}

// RunReview is the list of stages with only the review on, or else the static comment.
func (j Job) RunReview(ctx context.Context, target Target) Report {
	switch {
	case target.PullRequestID == 0:
		j.Host.Infof("This is not a pull request build, and pullRequestId is not set: nothing to do.")
		return Report{}
	case target.NoPush != nil:
		return j.Issue(target.NoPush)
	case !j.Settings.Review.Enabled:
		if err := j.staticComment(ctx, target); err != nil {
			return j.Failure(err)
		}
		return Report{}
	}
	pr, threads, err := j.readPullRequest(ctx, target.PullRequestID)
	if err != nil {
		return j.issuef("review: %w", err).And(j.failGate(ctx, target.PullRequestID, 0))
	}
	w := work{target: target, desk: j.desk(pr), threads: threads}
	if pr.Status == azdo.Active && slices.ContainsFunc(threads, command.AsksForReview) {
		w.scan = w.desk.Scan(ctx, threads).OnlyReviews()
	}
	var refused Report
	if !w.scan.Empty() {
		_, refused = j.threadScan(ctx, w, workshop{})
	}
	_, report := j.review(ctx, w)
	return refused.And(report)
}

// workshop is what changes are made with. It is zero when the run has no use for one.
type workshop struct {
	editor edit.Editor
	loan
}

func (j Job) openWorkshop(ctx context.Context, w work, env proc.Env, needed bool) (shop workshop, err error) {
	if shop.editor, err = j.copilotCLI(ctx, env, needed); err == nil {
		shop.loan, err = j.gitInit(ctx, w, needed)
	}
	if err != nil {
		return workshop{}, err
	}
	return shop, nil
}

// stage opens a stage's part of the log. If there is a reason to skip it, that is logged instead.
func (j Job) stage(name, skipReason string) (end func(), skip bool) {
	if skipReason != "" {
		j.Host.Infof("%s: skipped, %s.", name, skipReason)
		return func() {}, true
	}
	return j.Host.Group(name), false
}

// skipUnless is the reason to skip a stage, or empty when the condition holds.
func skipUnless(condition bool, reason string) string {
	if condition {
		return ""
	}
	return reason
}
