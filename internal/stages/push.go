package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"adoagent/internal/azdo"
	"adoagent/internal/edit"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// delivery is what became of the commits. A dry run's is zero.
type delivery struct {
	pushed edit.Pushed
	// rejected says why a change was dropped when the branch had moved.
	rejected map[marker.Origin]error
	// err is why the others that are not in pushed are not in the branch.
	err error
}

// causeFor says why a change is not in the branch.
func (d delivery) causeFor(origin marker.Origin) error { return cmp.Or(d.rejected[origin], d.err) }

func (j Job) commitAndPush(ctx context.Context, w work, branch *edit.Branch) (d delivery, report Report) {
	if ctx.Err() != nil {
		d.err = context.Cause(ctx)
		if branch != nil {
			d.err = j.keepAsPatch(ctx, branch, branch.Waiting(), d.err)
		}
		return d, j.Failure(d.err)
	}
	end, skip := j.stage("Commit and push", skipUnless(branch != nil && len(branch.Waiting()) > 0, "no file was changed"))
	defer end()
	switch {
	case skip:
		return d, report
	case j.Settings.Agent.DryRun:
		j.Host.Infof("Dry run: %d commit(s) stay in the checkout.", len(branch.Waiting()))
		if err := j.attachPatch(ctx, branch, branch.Waiting()); err != nil {
			report = j.Issue(err)
		}
		return d, report
	case w.target.NoPush != nil:
		return d, j.Issue(j.keepAsPatch(ctx, branch, branch.Waiting(), fmt.Errorf("nothing was pushed: %w", w.target.NoPush)))
	}
	return j.deliver(ctx, w.target, branch)
}

// deliver pushes the waiting commits, and keeps as a patch each that does not arrive.
func (j Job) deliver(ctx context.Context, target Target, branch *edit.Branch) (d delivery, report Report) {
	branch.AfterRebase = func(ctx context.Context) error { return j.checkStillActive(ctx, target.PullRequestID) }
	if d.err = j.checkStillActive(ctx, target.PullRequestID); d.err == nil {
		d.pushed, d.err = branch.Push(ctx)
	}
	var note string
	if errors.Is(d.err, git.ErrPolicy) && target.PullRequestID == 0 {
		d.pushed, note, d.err = j.propose(ctx, target, branch)
	}
	d.rejected, report = j.keepRejected(ctx, branch, d.pushed)
	report.Commit = d.pushed.Tip
	switch {
	case errors.Is(d.err, edit.ErrRejected):
		d.err = nil
	case d.err != nil:
		d.err = j.keepAsPatch(ctx, branch, branch.Waiting(), d.err)
		return d, report.And(j.Failure(d.err))
	case note != "":
		j.Host.Print(note)
		report.Sections = append(report.Sections, safetext.Comment(note))
		if len(branch.Waiting()) > 0 {
			report = report.And(j.Issue(j.keepAsPatch(ctx, branch, branch.Waiting(), errors.New(note))))
		}
		return d, report
	}
	if d.pushed.Tip != "" {
		j.Host.Infof("Pushed %.8s to %s.", d.pushed.Tip, branch.Ref)
	} else if len(d.rejected) == 0 {
		j.Host.Infof("%s has these changes already.", branch.Ref)
	}
	return d, report
}

// keepRejected gives each rejected change its own patch and cause. The push has failed only if no change
// arrived; otherwise the reply to each request reports its own failure.
func (j Job) keepRejected(
	ctx context.Context, branch *edit.Branch, pushed edit.Pushed,
) (map[marker.Origin]error, Report) {
	causes, report := map[marker.Origin]error{}, Report{}
	for _, rejection := range pushed.Rejected {
		cause := j.keepAsPatch(ctx, branch, []edit.Change{rejection.Change}, rejection.Err)
		causes[rejection.Change.Origin] = cause
		if len(pushed.Changes) == 0 {
			report = report.And(j.Failure(cause))
		}
	}
	return causes, report
}

// checkStillActive keeps commits off a branch that will never be merged again.
func (j Job) checkStillActive(ctx context.Context, pullRequestID int) error {
	if pullRequestID == 0 {
		return nil
	}
	pr, err := j.Service.GetPullRequest(ctx, pullRequestID)
	if err == nil && pr.Status != azdo.Active {
		err = fmt.Errorf("pull request %d was %s meanwhile, so nothing was pushed", pr.ID, pr.Status)
	}
	return err
}

// keepAsPatch saves the commits that could not be pushed, and adds that to the cause.
func (j Job) keepAsPatch(ctx context.Context, branch *edit.Branch, changes []edit.Change, cause error) error {
	if len(changes) == 0 {
		return cause
	}
	if err := j.attachPatch(ctx, branch, changes); err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w\nThe work is kept as %s in the build's adoagent artifact; apply it with git am --keep-cr",
		cause, patchName(changes))
}

// attachPatch also runs after a cancellation.
func (j Job) attachPatch(ctx context.Context, branch *edit.Branch, changes []edit.Change) error {
	patch, err := branch.Patch(context.WithoutCancel(ctx), changes)
	if err != nil {
		return fmt.Errorf("save the commits as a patch: %w", err)
	}
	return j.Host.Attach(patchName(changes), patch)
}

func patchName(changes []edit.Change) string {
	return fmt.Sprintf("adoagent-%.8s.patch", changes[0].Commit)
}
