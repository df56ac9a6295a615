package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"adoagent/internal/azdo"
	"adoagent/internal/command"
	"adoagent/internal/git"
	"adoagent/internal/marker"
)

// work is what there is to do. It is read once, up front, so that an idle run installs and
// fetches nothing.
type work struct {
	target Target
	// desk is zero in a branch build.
	desk    command.Desk
	threads []azdo.Thread
	scan    command.Scan
	// noPrompt and noScan are the reasons to skip those stages.
	noPrompt, noScan string
}

func (w work) needsEditor() bool { return w.noPrompt == "" || w.scan.HasWork() }

func (j Job) survey(ctx context.Context, target Target) (w work, err error) {
	w = work{target: target, noPrompt: skipUnless(j.Settings.Agent.Prompt != "", "none is set"), noScan: "this is not a pull request build"}
	if target.NoPush != nil {
		w.noScan = target.NoPush.Error()
	} else if target.PullRequestID != 0 {
		if w, err = j.surveyPullRequest(ctx, w); err != nil {
			return w, err
		}
	}
	if w.noPrompt == "" && target.StartedByPush {
		message, err := j.triggerMessage(ctx, w.target)
		if err != nil {
			return w, fmt.Errorf("find out whose commit started this build: %w", err)
		}
		origin, _ := marker.ReadMessage(message)
		w.noPrompt = skipUnless(origin == "", "the agent's own commit started this build")
	}
	if w.noPrompt == "" && target.NoPush == nil && target.PullRequestID == 0 {
		id, err := j.openProposal(ctx, target.Ref)
		if err != nil {
			return w, err
		}
		w.noPrompt = skipUnless(id == 0, fmt.Sprintf("pull request %d still waits with its last result", id))
	}
	return w, nil
}

func (j Job) surveyPullRequest(ctx context.Context, w work) (work, error) {
	pr, threads, err := j.readPullRequest(ctx, w.target.PullRequestID)
	if err != nil {
		return w, err
	}
	w.target.Ref, w.target.Commit = pr.SourceBranch, cmp.Or(w.target.Commit, pr.SourceCommit)
	w.desk, w.threads = j.desk(pr), threads
	if pr.Status != azdo.Active {
		w.noScan = fmt.Sprintf("pull request %d is %s", pr.ID, pr.Status)
		w.noPrompt = cmp.Or(w.noPrompt, w.noScan)
		return w, nil
	}
	if pr.FromFork && w.noPrompt == "" {
		w.noPrompt = "the pull request comes from a fork, which the agent cannot push to"
		j.Host.Warn(errors.New("copilotPrompt was not run: " + w.noPrompt))
	}
	w.scan = w.desk.Scan(ctx, threads)
	w.noScan = skipUnless(!w.scan.Empty(), "no AI: comment waits")
	return w, nil
}

func (j Job) desk(pr azdo.PullRequest) command.Desk {
	return command.Desk{Service: j.Service, Trust: j.Trust, Secrets: j.Host.Secrets, PullRequest: pr, DryRun: j.Settings.Agent.DryRun}
}

func (j Job) readPullRequest(ctx context.Context, id int) (pr azdo.PullRequest, threads []azdo.Thread, err error) {
	calls, ctx := errgroup.WithContext(ctx)
	calls.Go(func() (err error) { pr, err = j.Service.GetPullRequest(ctx, id); return err })
	calls.Go(func() (err error) { threads, err = j.Service.Threads(ctx, id); return err })
	err = calls.Wait()
	return pr, threads, err
}

// triggerMessage reads the message of the commit being built. A pull request's checkout lacks it.
func (j Job) triggerMessage(ctx context.Context, target Target) (string, error) {
	if target.PullRequestID == 0 || target.NoPush != nil {
		repo, err := git.Open(ctx, target.Checkout, j.Env, git.Remote{})
		if err == nil {
			commits, err := repo.Log(ctx, "HEAD", 1)
			if err != nil {
				return "", err
			}
			return commits[0].Message, nil
		} else if !errors.Is(err, git.ErrNoRepository) || target.NoPush != nil {
			return "", err
		}
	}
	commit, err := j.Service.GetCommit(ctx, target.Commit)
	return commit.Message, err
}
