package briefing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
)

// maxThreads is in bytes, for all threads together.
const maxThreads = 2_000_000

// openThreads gives the threads that wait for someone, but for the request's own.
func (b *Briefer) openThreads(ctx context.Context, o Occasion) (p part) {
	ctx, cancel := withTimeLimit(ctx, b.timeLimit)
	defer cancel()
	candidates := slices.DeleteFunc(slices.Clone(o.Threads), func(thread azdo.Thread) bool {
		return thread.ID == o.Thread || !mayBeOpen(thread)
	})
	var sections []section
	room, strangers, tooLong := maxThreads, 0, 0
	read := func(thread azdo.Thread) conversation { return readConversation(ctx, b.repo.Trust, thread, o.Waiting) }
	for _, c := range parallel.Map(concurrentReads, candidates, read) {
		if c.err != nil {
			p.lack("Thread %d is left out, since its authors could not be checked (%v).", c.ID, c.err)
			continue
		} else if !c.isOpen() {
			continue
		}
		strangers += c.strangers
		switch text := c.render(); {
		case len(c.said) == 0:
		case len(text) > room:
			tooLong++
		default:
			room -= len(text)
			sections = append(sections, section{fmt.Sprintf(`open_thread id="%d"`, c.ID), text})
			p.threads = append(p.threads, c.ID)
		}
	}
	p.add("threads.md", "the pull request's open threads, but for the one that asks, each with its id: people's "+
		"review comments, and the findings of the automatic review.", sections...)
	if tooLong > 0 {
		p.lack("%d open threads are left out, past the limit of 2 MB for all.", tooLong)
	}
	if strangers > 0 {
		p.note("Comments in open threads by people who may not make requests are left out: %d. "+
			"Say so if the request is about all comments.", strangers)
	} else if b.pr.ID != 0 && len(sections)+len(p.unread) == 0 {
		p.note("No other review comment or finding is open.")
	}
	return p
}

func (c conversation) render() string {
	var text strings.Builder
	if at := c.Anchor; at.Path != "" {
		text.WriteString("File: " + at.Path)
		if at.Line > 0 {
			fmt.Fprintf(&text, "\nLines: %d-%d, as the file was when the thread began", at.Line, at.EndLine)
		}
		if at.Left {
			text.WriteString(", on the side of the target branch")
		}
		text.WriteString("\n\n")
	}
	if c.opening().Finding != nil && !c.Status.Open() && c.record().AgentPushed {
		text.WriteString("A commit was pushed for this finding, and no review has confirmed the fix yet.\n\n")
	}
	for _, comment := range c.said {
		speaker := comment.Author.DisplayName
		if m := comment.Marker; m != nil && (m.Reply != nil || m.Note != nil || m.Addressed != nil || m.Repair != nil) {
			speaker = "The agent (you)"
		} else if m != nil {
			speaker = "The automatic reviewer"
		}
		fmt.Fprintf(&text, "%s wrote:\n%s\n\n", speaker, comment.Text)
	}
	return text.String()
}
