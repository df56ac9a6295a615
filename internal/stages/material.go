package stages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/publish"
	"adoagent/internal/review"
)

// material is what a review reads.
type material struct {
	iterations       []azdo.Iteration
	revision         publish.Revision
	workItems        []azdo.WorkItem
	standards, rules string
	standardsErr     error
	// digest covers all that shapes a review and is known without git; rulesDigest covers the rest.
	digest, rulesDigest string

	store   *git.Store
	change  *review.Change
	earlier *review.Earlier
	// warnings name the context that is missing.
	warnings []error
}

func (m material) close() {
	if m.store != nil {
		_ = m.store.Close() // It is in a temporary folder.
	}
}

func (m *material) lacks(err error) {
	if err != nil {
		m.warnings = append(m.warnings, fmt.Errorf("the review lacks some context: %w", err))
	}
}

func (m *material) readStandards(path string) {
	if path != "" {
		m.standards, m.standardsErr = readTextFile("codingStandardsFile", path)
	}
}

// outline reads enough to tell whether this review has been done before.
func (j Job) outline(ctx context.Context, w work) (m material, err error) {
	id, settings := w.desk.PullRequest.ID, j.Settings.Review
	var items errgroup.Group
	items.Go(func() (err error) { m.workItems, err = j.Service.LinkedWorkItems(ctx, id); return err })
	if m.iterations, err = j.Service.Iterations(ctx, id); err == nil {
		m.revision.Iteration = m.iterations[len(m.iterations)-1]
	}
	m.lacks(items.Wait())
	m.readStandards(settings.StandardsFile)
	// These do not change what the model finds, and the file's path differs from agent to agent.
	settings.Enabled, settings.Active, settings.SkipDrafts, settings.Debug, settings.StandardsFile = false, false, false, false, ""
	settings.GateSeverity, settings.AutoFixSeverity, settings.Timeout, settings.MaxTotalTokens = "", "", 0, 0
	shape, _ := json.Marshal(settings) // It holds plain values.
	m.digest = marker.Digest(append(criteriaOf(m.workItems), string(shape), m.standards, j.Settings.Model.Provider, j.Settings.Model.Name, j.Settings.Agent.CopilotModel)...)
	return m, err
}

// gather completes an outline with the change. A fresh review does not go on from an earlier one.
func (j Job) gather(ctx context.Context, w work, m material, last marker.Reviewed, fresh bool) (material, error) {
	pullRequest, iteration := w.desk.PullRequest.ID, m.revision.ID
	var tracking errgroup.Group
	var trackingIDs map[string]int
	tracking.Go(func() (err error) { trackingIDs, err = j.Service.TrackingIDs(ctx, pullRequest, iteration); return err })
	if !fresh {
		m.earlier = earlierReview(last, m.iterations, m.digest)
	}
	err := j.readChange(ctx, w, &m)
	if err == nil {
		j.readRules(ctx, &m, w.target.Checkout)
		if last.Rules != m.rulesDigest {
			m.earlier = nil
		}
	}
	err = errors.Join(err, tracking.Wait())
	m.revision.TrackingIDs = trackingIDs
	return m, err
}

// readChange forgets an earlier review whose commits cannot be fetched.
func (j Job) readChange(ctx context.Context, w work, m *material) (err error) {
	remote := j.remote(cmp.Or(w.target.RemoteURL, w.desk.PullRequest.Repository.URL))
	if m.store, err = j.newStore(ctx, w.target.ownCheckout(), remote); err != nil {
		return err
	}
	at := m.revision.Iteration
	if m.earlier != nil && m.store.Need(ctx, at.Source, at.Base, at.Target, m.earlier.Head, m.earlier.Base) != nil {
		m.earlier = nil
	}
	if m.earlier == nil {
		if err := m.store.Need(ctx, at.Source, at.Base, at.Target); err != nil {
			return fmt.Errorf("fetch the pull request's commits: %w", err)
		}
	}
	m.change, err = review.Load(ctx, review.Range{Store: m.store, Base: at.Base, Head: at.Source, Target: at.Target}, j.Settings.Review)
	return err
}

// newStore makes a temporary repository that shares a checkout's objects.
func (j Job) newStore(ctx context.Context, checkout string, remote git.Remote) (*git.Store, error) {
	env, err := j.GitEnv()
	if err != nil {
		return nil, err
	}
	return git.NewStore(ctx, j.TempDir, checkout, env, remote)
}

// readRules adds the target branch's instruction files to the standards. It also finds the standards
// file there, for a build that has no checkout or a sparse one.
func (j Job) readRules(ctx context.Context, m *material, checkout string) {
	path := j.Settings.Review.StandardsFile
	if inside, err := filepath.Rel(checkout, path); errors.Is(m.standardsErr, fs.ErrNotExist) && err == nil && filepath.IsLocal(inside) {
		if entries, _ := m.store.Entries(ctx, m.change.Target, filepath.ToSlash(inside)); len(entries) == 1 {
			if content, err := m.store.Blob(ctx, entries[0].Blob, maxTextFile); err == nil {
				m.standards, m.standardsErr = decodeText("codingStandardsFile", path, content)
			}
		}
	}
	m.lacks(m.standardsErr)
	if j.Settings.Review.Mode != config.PerFile {
		rules, err := m.change.Rules(ctx, j.Settings.Review)
		m.lacks(err)
		m.rules, m.rulesDigest = rules, marker.Digest(m.standards, rules)
	}
}

// earlierReview is the review to go on from. There is none after a force push, or with other settings.
func earlierReview(last marker.Reviewed, iterations []azdo.Iteration, settings string) *review.Earlier {
	at := slices.IndexFunc(iterations, func(i azdo.Iteration) bool { return i.ID == last.Iteration && i.Source == last.Commit })
	unread := slices.Concat(last.Limited, last.Skipped)
	if at < 0 || last.Settings != settings || len(unread) > publish.MaxLimited {
		return nil
	}
	if slices.ContainsFunc(iterations[at+1:], func(i azdo.Iteration) bool { return i.Rewritten }) {
		return nil
	}
	earlier := &review.Earlier{Base: iterations[at].Base, Head: last.Commit, Summary: last.Summary, Limited: unread}
	for _, c := range last.Criteria {
		earlier.Criteria = append(earlier.Criteria, review.Criterion{Status: c.Status, Note: c.Note})
	}
	return earlier
}

// tracker finds earlier findings in the change, if that could be read.
func (m material) tracker(ctx context.Context, reviewed int) func([]finding.Record) []finding.Tracked {
	if m.change == nil {
		return finding.InPlace
	}
	history := review.History{Reviewed: reviewed}
	for _, i := range m.iterations {
		history.Pushes = append(history.Pushes, review.Push{Iteration: i.ID, Base: i.Base, Head: i.Source, Created: i.Created})
	}
	return func(records []finding.Record) []finding.Tracked { return m.change.Track(ctx, records, history) }
}
