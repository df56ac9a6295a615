package sim

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"time"
	"unicode/utf16"
)

const (
	maxDescription    = 4000
	listedDescription = 400
	// Ids start apart, so that a client that mixes them up fails.
	firstPullID   = 41
	firstThreadID = 101
)

// NewPullRequest describes a pull request to open.
type NewPullRequest struct {
	Source      string
	Target      string // main by default
	Title       string
	Description string
	Draft       bool
	// Fork makes it come from a fork's branch named Source, which holds what
	// our branch of that name holds now. Later pushes here do not move it.
	Fork bool
}

// PullRequest is a pull request's present state.
type PullRequest struct {
	ID                                      int
	Title, Description                      string
	Status                                  string // active, abandoned or completed
	SourceRef, TargetRef                    string
	SourceCommit, TargetCommit, MergeCommit string // MergeCommit is empty on a conflict
	Iteration                               int
	Draft, Fork                             bool
	CreatedBy                               Identity
	Created                                 time.Time
	AutoComplete                            bool
	AutoCompleteBy                          Identity
	Completion                              CompletionOptions
	ClosedBy                                Identity
	Closed                                  time.Time
	WorkItems                               []int
	Reviewers                               []Reviewer
}

// MergeRef is the ref that a policy build checks out.
func (p PullRequest) MergeRef() string { return fmt.Sprintf("refs/pull/%d/merge", p.ID) }

// headRef is the ref of our repository that holds the proposed commits.
func (p PullRequest) headRef() string {
	if p.Fork {
		return fmt.Sprintf("refs/pull/%d/source", p.ID)
	}
	return p.SourceRef
}

type pull struct {
	PullRequest
	threads    []*Thread
	approved   bool
	iterations []iteration
	changes    changeCache
	statuses   []statusJSON
	properties map[string]Property
}

// CreatePullRequest opens a pull request and returns its id.
func (s *Server) CreatePullRequest(who Identity, spec NewPullRequest) (int, error) {
	s.refsMu.Lock()
	defer s.refsMu.Unlock()
	return s.openPull(who, spec)
}

// The caller holds refsMu.
func (s *Server) openPull(who Identity, spec NewPullRequest) (int, error) {
	p := &pull{PullRequest: PullRequest{
		Title: cmp.Or(spec.Title, "Merge "+spec.Source), Description: spec.Description, Status: "active",
		SourceRef: fullRef(spec.Source), TargetRef: fullRef(cmp.Or(spec.Target, "main")),
		Draft: spec.Draft, Fork: spec.Fork, CreatedBy: who,
	}}
	source := s.Tip(p.SourceRef)
	if source == "" || s.Tip(p.TargetRef) == "" {
		return 0, fmt.Errorf("simulator: open a pull request from %s into %s: create both branches first",
			p.SourceRef, p.TargetRef)
	}
	if utf16Len(spec.Description) > maxDescription {
		return 0, fmt.Errorf("simulator: open a pull request: the description is over %d characters", maxDescription)
	}
	s.mu.Lock()
	p.ID, p.Created = firstPullID+len(s.pulls), s.now()
	s.pulls = append(s.pulls, p)
	s.mu.Unlock()
	if p.Fork {
		if err := s.movePullRef(p, p.headRef(), source); err != nil {
			return 0, err
		}
	}
	return p.ID, s.remerge(p, who)
}

// PullRequest returns a pull request's state.
func (s *Server) PullRequest(id int) (PullRequest, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, f := s.findPull(id)
	if f != nil {
		return PullRequest{}, f.asError()
	}
	return p.PullRequest, nil
}

// PullRequests returns every pull request, oldest first.
func (s *Server) PullRequests() []PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := make([]PullRequest, len(s.pulls))
	for i, p := range s.pulls {
		all[i] = p.PullRequest
	}
	return all
}

// SetPullRequestStatus changes the status alone; it merges nothing.
func (s *Server) SetPullRequestStatus(id int, status string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p, f := s.findPull(id)
	if f == nil {
		p.Status = status
	}
	return f.asError()
}

// Retarget gives a pull request another target branch, which makes a new iteration.
func (s *Server) Retarget(who Identity, id int, branch string) error {
	return s.withPull(id, func(p *pull) *fault {
		s.mu.Lock()
		p.TargetRef = fullRef(branch)
		source, target := p.SourceCommit, s.refs[p.TargetRef]
		s.mu.Unlock()
		retargeted, err := s.newIteration(source, source, target, who)
		if err != nil {
			return internal(err)
		}
		s.mu.Lock()
		retargeted.reason, retargeted.created = "retarget", s.now()
		p.iterations = append(p.iterations, retargeted)
		p.Iteration++
		s.mu.Unlock()
		return internal(s.remerge(p, who))
	}).asError()
}

// The caller holds mu.
func (s *Server) findPull(id int) (*pull, *fault) {
	if i := id - firstPullID; i >= 0 && i < len(s.pulls) {
		return s.pulls[i], nil
	}
	return nil, failf(http.StatusNotFound, "GitPullRequestNotFoundException",
		"TF401180: The requested pull request was not found.")
}

// remerge redoes the trial merge if a branch has moved. The caller holds refsMu.
func (s *Server) remerge(p *pull, pusher Identity) error {
	s.mu.Lock()
	was, source, target := p.PullRequest, s.refs[p.headRef()], s.refs[p.TargetRef]
	s.mu.Unlock()
	if was.Status != "active" || source == "" || target == "" || source == was.SourceCommit && target == was.TargetCommit {
		return nil
	}
	merge, err := s.trialMerge(was, source, target)
	if err == nil && merge != "" {
		err = s.movePullRef(p, was.MergeRef(), merge)
	}
	var pushed iteration
	if err == nil && source != was.SourceCommit {
		pushed, err = s.newIteration(was.SourceCommit, source, target, pusher)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p.SourceCommit, p.TargetCommit, p.MergeCommit = source, target, merge
	if source != was.SourceCommit {
		pushed.created = s.now()
		p.iterations = append(p.iterations, pushed)
		if p.Iteration++; p.Iteration > 1 {
			s.noteRefUpdate(p, pusher)
		}
	}
	return nil
}

func (s *Server) trialMerge(p PullRequest, source, target string) (string, error) {
	message := fmt.Sprintf("Merge pull request %d from %s into %s", p.ID, strings.TrimPrefix(p.SourceRef, branchRefs),
		strings.TrimPrefix(p.TargetRef, branchRefs))
	return s.mergeCommit(p.CreatedBy, message, target, source)
}

// mergeCommit returns "" on a conflict.
func (s *Server) mergeCommit(who Identity, message, target, source string) (string, error) {
	tree, err := s.Git("merge-tree", "--write-tree", "--allow-unrelated-histories", target, source)
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == 1 {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return s.commitTree(who, message, strings.TrimSpace(tree), target, source)
}

func (s *Server) commitTree(who Identity, message, tree string, parents ...string) (string, error) {
	args := []string{
		"-c", "user.name=" + who.DisplayName, "-c", "user.email=" + who.UniqueName, "commit-tree", "-m", message, tree,
	}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	id, err := s.Git(args...)
	return strings.TrimSpace(id), err
}

// movePullRef records the move as a push by the pull request's creator, who
// thus shows among the pushers without having the right to push.
func (s *Server) movePullRef(p *pull, ref, id string) error {
	if _, err := s.Git("update-ref", ref, id); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recordPush(p.CreatedBy, s.now(), RefUpdate{ref, cmp.Or(s.refs[ref], zeroID), id})
	s.refs[ref] = id
	return nil
}

// utf16Len counts characters as the service does.
func utf16Len(text string) int { return len(utf16.Encode([]rune(text))) }
