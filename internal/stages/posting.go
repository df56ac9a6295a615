package stages

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/marker"
	"adoagent/internal/publish"
	"adoagent/internal/review"
)

// gateGrace is how long the gate may take to settle after a cancellation.
const gateGrace = 3 * time.Second

// reviewer is this step as a reviewer, before any thread has been read.
func (j Job) step() marker.Step {
	settings := j.Settings
	settings.Review.StandardsFile = filepath.Base(settings.Review.StandardsFile)
	settings.Static.MarkdownFile = filepath.Base(settings.Static.MarkdownFile)
	review, _ := json.Marshal(settings.Review) // Both hold plain values.
	static, _ := json.Marshal(settings.Static)
	return marker.Step{Name: j.ReviewerID, Setup: marker.Digest(string(review), string(static), settings.Model.Provider, settings.Model.Name)}
}

// publisher recognises this step among the reviewers of the threads.
func (j Job) publisher(ctx context.Context, pullRequestID int, listed []azdo.Thread) (publish.Publisher, publish.Threads, error) {
	threads, err := publish.ReadThreads(ctx, j.Trust, listed)
	return publish.Publisher{
		Service: j.Service, Trust: j.Trust, Secrets: j.Host.Secrets, PullRequest: pullRequestID,
		Reviewer: threads.Recognise(j.step(), j.Settings.Review),
	}, threads, err
}

// failGate settles the gate of a review that ended without a verdict, also after a cancellation.
func (j Job) failGate(ctx context.Context, pullRequestID, iteration int) Report {
	if j.Settings.Agent.DryRun {
		return Report{}
	}
	lingering, stop := Linger(ctx, gateGrace)
	defer stop()
	status := publish.Status{Service: j.Service, PullRequest: pullRequestID, Reviewer: publish.Reviewer{Settings: j.Settings.Review}}
	if err := status.Fail(lingering, iteration); err != nil {
		return j.Issue(err)
	}
	return Report{}
}

func (j Job) publishReview(ctx context.Context, publisher publish.Publisher, posted publish.Posted, r publish.Review) (publish.Published, error) {
	if j.Settings.Agent.DryRun {
		published := publisher.Preview(posted, r)
		j.Host.Infof("%s\nDry run: the review was not posted.", published.Plan)
		return published, nil
	}
	published, err := publisher.Publish(ctx, r)
	if errors.Is(err, publish.ErrSuperseded) {
		j.Host.Infof("A later push has been reviewed meanwhile, so this review is not posted.")
		return publish.Published{Settled: true}, nil
	} else if published.Summary != "" {
		j.Host.Print(published.Plan.String())
	}
	return published, err
}

func (j Job) logOmissions(omissions []review.Omission) {
	for _, omission := range omissions {
		j.Host.Infof("%s: %s.", omission.Path, omission.Reason)
	}
}
