package edit

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"adoagent/internal/git"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// A commit's trailers keep all that its replies need, for a run that has to write them later.
const (
	checkTrailer       = "Adoagent-Checked: "
	costTrailer        = "Adoagent-Cost: "
	threadTrailer      = "Adoagent-Thread: "
	descriptionTrailer = "Adoagent-Description: "

	costFormat   = "in=%d out=%d premium=%g"
	threadFormat = "id=%d seen=%d done=%t reply=%s"
	// maxUnlistedFiles bounds a count that is read from a commit, which anybody may have written.
	maxUnlistedFiles = 1_000_000
)

// escape keeps a text on one line, where it links and mentions nothing.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "%2F", "/") }

// unescape is empty for a value that someone has damaged.
func unescape(value string) string {
	text, _ := url.QueryUnescape(value)
	return text
}

func (c Change) trailers(secrets *safetext.Secrets) string {
	var text strings.Builder
	for _, note := range c.notes() {
		paths := *note.paths
		for _, path := range paths[:min(len(paths), maxListedFiles)] {
			text.WriteString(note.trailer + escape(secrets.Mask(path)) + "\n")
		}
		if more := len(paths) - maxListedFiles; more > 0 {
			fmt.Fprintf(&text, "%s%d more\n", note.trailer, more)
		}
	}
	for _, command := range c.Checks {
		text.WriteString(checkTrailer + escape(command) + "\n")
	}
	if cost := c.Cost; cost.String() != "" {
		fmt.Fprintf(&text, costTrailer+costFormat+"\n", cost.InputTokens, cost.OutputTokens, cost.PremiumRequests)
	}
	for _, thread := range c.Threads {
		fmt.Fprintf(&text, threadTrailer+threadFormat+"\n", thread.ID, thread.Seen, thread.Done, escape(thread.Reply))
	}
	if c.Description != "" {
		text.WriteString(descriptionTrailer + escape(c.Description) + "\n")
	}
	return text.String()
}

// ReadChange recovers a change from its commit, but for the files.
func ReadChange(commit git.Commit) Change {
	change := Change{Commit: commit.ID, Recovered: true}
	change.Origin, change.Answer = marker.ReadMessage(commit.Message)
	message := strings.TrimSpace(commit.Message)
	for line := range strings.Lines(message[strings.LastIndex(message, "\n\n")+1:]) {
		if key, value, found := strings.Cut(strings.TrimSpace(line), ": "); found {
			change.readTrailer(key+": ", value)
		}
	}
	return change
}

func (c *Change) readTrailer(key, value string) {
	switch key {
	case checkTrailer:
		c.Checks = append(c.Checks, unescape(value))
	case costTrailer:
		_, _ = fmt.Sscanf(value, costFormat, &c.Cost.InputTokens, &c.Cost.OutputTokens, &c.Cost.PremiumRequests)
	case descriptionTrailer:
		c.Description = unescape(value)
	case threadTrailer:
		var thread ThreadReply
		if _, err := fmt.Sscanf(value, threadFormat, &thread.ID, &thread.Seen, &thread.Done, &thread.Reply); err == nil {
			thread.Reply = unescape(thread.Reply)
			c.Threads = append(c.Threads, thread)
		}
	}
	for _, note := range c.notes() {
		if note.trailer == key {
			*note.paths = withPath(*note.paths, value)
		}
	}
}

// withPath adds a trailer's path to a list. The paths that are only counted are empty.
func withPath(paths []string, value string) []string {
	if count, isCount := strings.CutSuffix(value, " more"); isCount && len(paths) == maxListedFiles {
		more, _ := strconv.Atoi(count)
		return append(paths, make([]string, min(max(more, 0), maxUnlistedFiles))...)
	}
	return append(paths, unescape(value))
}
