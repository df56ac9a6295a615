package edit

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"adoagent/internal/config"
	"adoagent/internal/copilot"
	"adoagent/internal/git"
	"adoagent/internal/provider"
	"adoagent/internal/workspace"
)

// Session carries out a run's requests on one branch. It finds the Copilot CLI and opens the checkout when they are
// first needed, so that an idle run does neither. Close must follow.
type Session struct {
	repo     workspace.Repository
	checkout *workspace.Checkout
	// ref is empty when there is nowhere to push.
	ref    string
	editor *Editor
	branch *Branch
}

// NewSession takes over the checkout, whose pre-commands have run.
func NewSession(repo workspace.Repository, checkout *workspace.Checkout, ref string) *Session {
	return &Session{repo: repo, checkout: checkout, ref: ref}
}

// Author is who the settings say commits.
func Author(settings config.Agent) git.Author {
	return git.Author{Name: settings.GitUserName, Email: settings.GitUserEmail}
}

// Open returns the branch, with the work tree on its tip.
func (s *Session) Open(ctx context.Context) (*Branch, error) {
	if s.branch != nil {
		return s.branch, nil
	}
	if err := s.findCopilot(ctx); err != nil {
		return nil, SetupError{err}
	}
	defer s.repo.Log.Group("Git init")()
	tree, err := s.checkout.Open(ctx, s.ref != "")
	if err != nil {
		return nil, err
	}
	branch, err := OpenBranch(ctx, tree, s.ref, Author(s.repo.Settings.Agent))
	if err != nil {
		return nil, err
	}
	s.repo.Log.Infof("Working on %s at %.8s.", cmp.Or(s.ref, "the checkout"), branch.Base)
	s.branch = branch
	return branch, nil
}

func (s *Session) findCopilot(ctx context.Context) error {
	settings, log, models := s.repo.Settings, s.repo.Log, provider.For(s.repo)
	defer log.Group("Copilot CLI")()
	if err := settings.SignInProblem(); err != nil {
		return err
	}
	tokenWasGiven := settings.Agent.GitHubToken != "" || settings.Undefined["githubToken"] != ""
	if problem := settings.GitHubTokenProblem(); problem != nil && tokenWasGiven {
		log.Warn(fmt.Errorf("%w; this run uses aiProvider %s instead", problem, settings.Model.Provider))
	}
	env := s.repo.Machine.WithoutCredentials(s.checkout.Env)
	cli, err := models.CopilotCLI(ctx, env)
	s.editor = &Editor{
		CLI: cli, Timeout: settings.Agent.RequestTimeout, Secrets: log.Secrets,
		Options: func(ctx context.Context) (copilot.Options, error) { return models.CopilotOptions(ctx, env) },
		Checks: Checks{
			Commands: settings.Agent.VerifyCommands, Env: env, FixAttempts: settings.Agent.MaxFixAttempts, OnOutput: log.Print,
		},
	}
	return err
}

// CarryOut does a request in an open session, unless an earlier run has pushed it.
func (s *Session) CarryOut(ctx context.Context, request Request) (Change, error) {
	if change, found := s.branch.Landed(ctx, request.Origin); found {
		s.repo.Log.Infof("An earlier run pushed this as %.8s.", change.Commit)
		return change, nil
	}
	change, err := s.editor.Apply(ctx, s.branch, request)
	if err == nil {
		s.repo.Log.Infof("Files changed: %d.", len(change.Files))
	}
	return change, err
}

// Waiting returns the branch if it has commits that are not pushed, or else nil.
func (s *Session) Waiting() *Branch {
	if s.branch == nil || len(s.branch.Waiting()) == 0 {
		return nil
	}
	return s.branch
}

// Close gives the checkout back. A dry run stays on its commits.
func (s *Session) Close(ctx context.Context) error {
	return s.checkout.Close(ctx, s.repo.Settings.Agent.DryRun && s.Waiting() != nil)
}

// Subject is the first line of a commit. With # for !, Azure Repos would link a work item of that number.
func Subject(commitMessage string, pullRequestID int) string {
	const placeholder = "{prId}"
	if pullRequestID == 0 {
		without := strings.NewReplacer("!"+placeholder, "", "#"+placeholder, "", placeholder, "")
		return strings.TrimSpace(without.Replace(commitMessage))
	}
	if !strings.Contains(commitMessage, placeholder) {
		first, rest, _ := strings.Cut(commitMessage, "\n")
		commitMessage = strings.TrimSpace(first + " !" + placeholder + "\n" + rest)
	}
	return strings.ReplaceAll(commitMessage, placeholder, strconv.Itoa(pullRequestID))
}
