package publish

import (
	"context"
	"fmt"
	"sync"

	"adoagent/internal/azdo"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// apply carries out a plan, except for the summary. It returns the ids of the threads that it started.
func (p Publisher) apply(ctx context.Context, threads Threads, plan finding.Plan, at Revision) ([]int, error) {
	var writes []func() error
	var mu sync.Mutex
	var created []int
	for _, f := range plan.Create {
		writes = append(writes, func() error {
			thread, err := p.create(ctx, f, at)
			mu.Lock()
			defer mu.Unlock()
			created = append(created, thread.ID)
			return err
		})
	}
	for _, again := range plan.Update {
		writes = append(writes, func() error { return p.update(ctx, threads.Find(again.Record.ID.Thread), again) })
	}
	for _, r := range plan.Reopen {
		writes = append(writes, func() error { return p.reopen(ctx, threads.Find(r.ID.Thread), r, at) })
	}
	for _, c := range plan.Close {
		writes = append(writes, func() error { return p.close(ctx, threads.Find(c.Record.ID.Thread), c.Evidence, at) })
	}
	err := together(writes)
	return created, err
}

// stamp adds a finding's marker.
func (p Publisher) stamp(text string, r finding.Record) string {
	f := p.markdown().withoutSecrets(r.Finding)
	return marker.Marker{Finding: &marker.Finding{
		Reviewer: p.Reviewer.ID, ID: r.FirstKey, Iteration: r.Iteration, Opened: r.Opened, Severity: string(f.Severity),
		Title: f.Title, Place: f.Place, Also: f.Also, BornClosed: r.BornClosed,
	}}.Stamp(text)
}

func (p Publisher) create(ctx context.Context, r finding.Record, at Revision) (azdo.Thread, error) {
	place := r.Place
	return p.Client.CreateThread(ctx, p.PullRequest, azdo.NewThread{
		Text: p.stamp(p.markdown().finding(r.Finding), r), Status: p.newStatus(),
		Anchor:    azdo.Anchor{Path: place.Path, Line: place.Line, EndLine: place.Line + place.Lines - 1, Left: place.Left},
		EndOffset: r.EndOffset, Iteration: at.ID, TrackingID: at.TrackingIDs[place.Path],
	})
}

// update keeps the wording, which people may have replied to. Another identity's comment cannot be edited, and
// stays as it is.
func (p Publisher) update(ctx context.Context, thread Thread, again finding.Repeat) error {
	const room = azdo.MaxComment / 2
	if own, err := p.Trust.IsSelf(ctx, thread.Read[0].Author); !own {
		return err
	}
	md := p.markdown()
	text := paragraphs(md.headline(again.Record.Finding), md.allPlaces(again.Record.Finding), again.Record.Body)
	if also := again.Also; also != nil && len(text) < room {
		body := safetext.Truncate(p.Secrets.Clean(also.Body), 2_000)
		text = paragraphs(text, "**Also reported here: "+md.cell(also.Title)+"**", md.prose(body))
	}
	return p.Client.EditComment(ctx, p.ref(thread), thread.Read[0].ID, p.stamp(text, again.Record))
}

// reopen sets the status first, so that a run that dies in between leaves the finding open.
func (p Publisher) reopen(ctx context.Context, thread Thread, r finding.Record, at Revision) error {
	status := azdo.ThreadActive
	if r.OpenStatus() == finding.Closed {
		status = azdo.ThreadClosed
	}
	if thread.Status != status && !thread.Status.Open() {
		if err := p.Client.SetThreadStatus(ctx, p.ref(thread), status); err != nil {
			return err
		}
	}
	said := marker.Marker{Verdict: &marker.Verdict{Iteration: at.ID}}
	text := said.Stamp(fmt.Sprintf("Reported again at %.8s.", at.Source))
	_, err := p.Client.Reply(ctx, p.ref(thread), thread.Read[0].ID, text)
	return err
}

// close says why first, so that a thread that we closed never passes for a person's dismissal.
func (p Publisher) close(ctx context.Context, thread Thread, evidence string, at Revision) error {
	verdict, said := thread.verdict()
	if verdict.Closing {
		if own, err := p.Trust.IsSelf(ctx, said.Author); !own {
			return err
		}
	} else {
		verdict = marker.Verdict{Fixed: true, Iteration: at.ID, Closing: thread.Status != azdo.ThreadFixed}
		said.Text = fmt.Sprintf("Fixed as of %.8s: %s.", at.Source, evidence)
		text := marker.Marker{Verdict: &verdict}.Stamp(said.Text)
		posted, err := p.Client.Reply(ctx, p.ref(thread), thread.Read[0].ID, text)
		if err != nil || !verdict.Closing {
			return err
		}
		said.ID = posted.ID
	}
	if err := p.Client.SetThreadStatus(ctx, p.ref(thread), azdo.ThreadFixed); err != nil {
		return err
	}
	verdict.Closing = false
	return p.Client.EditComment(ctx, p.ref(thread), said.ID, marker.Marker{Verdict: &verdict}.Stamp(said.Text))
}
