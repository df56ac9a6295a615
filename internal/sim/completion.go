package sim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// CompletionOptions say how a pull request is to be merged.
type CompletionOptions struct {
	MergeCommitMessage  string `json:"mergeCommitMessage,omitempty"`
	MergeStrategy       string `json:"mergeStrategy,omitempty"`
	SquashMerge         bool   `json:"squashMerge,omitempty"`
	DeleteSourceBranch  bool   `json:"deleteSourceBranch,omitempty"`
	TransitionWorkItems bool   `json:"transitionWorkItems,omitempty"`
	BypassPolicy        bool   `json:"bypassPolicy,omitempty"`
}

// CompletePullRequest merges as someone, with the completion options that are
// set, whatever the policies say.
func (s *Server) CompletePullRequest(who Identity, id int) error {
	return s.withPull(id, func(p *pull) *fault { return s.complete(p, who) }).asError()
}

// AbandonPullRequest abandons an active pull request as someone.
func (s *Server) AbandonPullRequest(who Identity, id int) error {
	return s.withPull(id, func(p *pull) *fault {
		s.mu.Lock()
		defer s.mu.Unlock()
		if p.Status != "active" {
			return notEditable()
		}
		s.closePull(p, "abandoned", who)
		return nil
	}).asError()
}

// ApprovePolicies satisfies a protected target's policies for good, which lets
// auto-complete go ahead.
func (s *Server) ApprovePolicies(pullID int) error {
	return s.withPull(pullID, func(p *pull) *fault {
		s.mu.Lock()
		p.approved = true
		s.mu.Unlock()
		return s.autoComplete(p)
	}).asError()
}

// withPull runs use with refsMu held, but not mu.
func (s *Server) withPull(id int, use func(*pull) *fault) *fault {
	s.refsMu.Lock()
	defer s.refsMu.Unlock()
	s.mu.Lock()
	p, f := s.findPull(id)
	s.mu.Unlock()
	if f != nil {
		return f
	}
	return use(p)
}

func notEditable() *fault {
	return failf(http.StatusBadRequest, "GitPullRequestNotEditableException",
		"TF401181: The pull request cannot be edited due to its state.")
}

// The caller holds mu.
func (s *Server) closePull(p *pull, status string, who Identity) {
	p.Status, p.ClosedBy, p.Closed = status, who, s.now()
	p.AutoComplete = p.AutoComplete && status == "completed"
}

// The caller holds mu.
func (s *Server) blockedByPolicy(p *pull) bool {
	return s.protected[p.TargetRef] && !p.approved || s.forbidsStrategy(p)
}

// The caller holds mu.
func (s *Server) mergeable(p *pull) bool {
	return p.Status == "active" && !p.Draft && p.MergeCommit != "" && s.refs[p.headRef()] != "" &&
		s.refs[p.TargetRef] != ""
}

// autoComplete merges if that is asked for and nothing stands in the way. It
// never bypasses a policy. The caller holds refsMu.
func (s *Server) autoComplete(p *pull) *fault {
	s.mu.Lock()
	ready, who := p.AutoComplete && s.mergeable(p) && !s.blockedByPolicy(p), p.AutoCompleteBy
	s.mu.Unlock()
	if !ready {
		return nil
	}
	return s.complete(p, who)
}

// The caller holds refsMu.
func (s *Server) complete(p *pull, who Identity) *fault {
	s.mu.Lock()
	was, mergeable := p.PullRequest, s.mergeable(p)
	s.mu.Unlock()
	if !mergeable {
		return invalidf("Pull request %d cannot be completed: it is closed, a draft or in conflict, or a branch is gone.",
			was.ID)
	}
	options, parents := was.Completion, []string{was.TargetCommit, was.SourceCommit}
	if options.MergeStrategy == "squash" || options.MergeStrategy == "" && options.SquashMerge {
		parents = parents[:1]
	}
	message := cmp.Or(options.MergeCommitMessage, fmt.Sprintf("Merged PR %d: %s", was.ID, was.Title))
	merge, err := s.commitTree(who, message, was.MergeCommit+"^{tree}", parents...)
	if err != nil {
		return internal(err)
	}
	updates := fmt.Sprintf("update %s %s\n", was.TargetRef, merge)
	if options.DeleteSourceBranch && !was.Fork {
		updates += "delete " + was.SourceRef + "\n"
	}
	if _, err := s.git([]byte(updates), nil, "update-ref", "--stdin"); err != nil {
		return internal(err)
	}
	s.mu.Lock()
	p.MergeCommit = merge
	s.closePull(p, "completed", who)
	if options.TransitionWorkItems {
		s.completeItems(p.WorkItems, who)
	}
	s.mu.Unlock()
	return internal(s.absorbPush(who))
}

// completeItems moves items to their type's Resolved category if it has one,
// and else to Completed. The caller holds mu.
func (s *Server) completeItems(ids []int, who Identity) {
	for _, id := range ids {
		it, _ := s.findItem(id)
		d := it.draft(who)
		t, _ := s.findType(d.text(fieldType))
		current := slices.IndexFunc(t.States, func(state State) bool {
			return strings.EqualFold(state.Name, d.text(fieldState))
		})
		next := slices.IndexFunc(t.States, func(state State) bool {
			return state.Category == "Resolved" || state.Category == "Completed"
		})
		if next > current {
			d.fields[fieldState] = t.States[next].Name
			s.save(it, d)
		}
	}
}
