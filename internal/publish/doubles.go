package publish

import (
	"context"
	"slices"

	"adoagent/internal/finding"
	"adoagent/internal/parallel"
)

// copies lists the later of two summaries, and of two findings that are the same to the letter. Any run comes to
// the same choice.
func (p Posted) copies() (copies []post) {
	for i, r := range p.Records {
		isOriginal := func(older finding.Record) bool {
			return older.Iteration == r.Iteration && older.FirstKey == r.FirstKey
		}
		if r.HasThread() && r.FirstKey != "" && slices.ContainsFunc(p.Records[:i], isOriginal) {
			thread := p.Threads.Find(r.ID.Thread)
			copies = append(copies, post{thread, thread.Read[0]})
		}
	}
	for _, summary := range p.summaries {
		if summary.thread.ID != p.summary.thread.ID {
			copies = append(copies, summary)
		}
	}
	return copies
}

// simultaneous parts the threads that appeared between two readings into this run's and other runs'.
func simultaneous(before, after Posted, created []int) (own, others []finding.Record) {
	for _, r := range after.Records {
		if slices.Contains(created, r.ID.Thread) {
			own = append(own, r)
		} else if r.HasThread() && before.Threads.Find(r.ID.Thread).ID == 0 {
			others = append(others, r)
		}
	}
	return own, others
}

// doubles lists this run's threads for the problems that another run posted first, in whatever words.
func (p Posted) doubles(own, others []finding.Record) (doubles []post) {
	for _, r := range finding.Doubled(finding.InPlace(own), finding.InPlace(others)) {
		thread := p.Threads.Find(r.ID.Thread)
		doubles = append(doubles, post{thread, thread.Read[0]})
	}
	return doubles
}

// takeBack deletes our own comments, except where somebody has answered.
func (p Publisher) takeBack(ctx context.Context, posts []post) error {
	return parallel.Each(concurrentPosts, posts, func(double post) error {
		if len(double.thread.Comments) > 1 {
			return nil
		}
		if own, err := p.Trust.IsSelf(ctx, double.comment.Author); !own {
			return err
		}
		return p.Client.DeleteComment(ctx, p.ref(double.thread), double.comment.ID)
	})
}
