package marker

import (
	"fmt"
	"strings"
)

const trailerKey = "Adoagent-Request: "

// Origin names the request that a commit carries out.
type Origin string

// CommentOrigin is the origin of a comment's commit.
func CommentOrigin(pullRequest, thread, comment int) Origin {
	return Origin(fmt.Sprintf("%s pr=%d thread=%d comment=%d", version, pullRequest, thread, comment))
}

// UnaskedOrigin is the origin of a commit that nobody asked for. Its thread is a finding's, or a Repair's.
func UnaskedOrigin(pullRequest, thread int) Origin {
	return Origin(fmt.Sprintf("%s pr=%d thread=%d auto", version, pullRequest, thread))
}

// IsUnasked reports whether the origin is one of those.
func (o Origin) IsUnasked() bool { return strings.HasSuffix(string(o), " auto") }

// PromptOrigin is the origin of a commit for copilotPrompt, in a build of the given commit.
func PromptOrigin(prompt, commit string) Origin {
	return Origin(fmt.Sprintf("%s prompt=%s on=%s", version, Digest(prompt), commit))
}

// Message builds a commit message that keeps the answer, for a run that has to reply later.
func (o Origin) Message(subject, answer string) string {
	if answer != "" {
		subject += "\n\n" + answer
	}
	return subject + "\n\n" + trailerKey + string(o) + "\n"
}

// ReadMessage is the reverse of Message. The origin is empty for a commit that is not ours.
func ReadMessage(message string) (origin Origin, answer string) {
	paragraphs := strings.Split(strings.TrimSpace(strings.ReplaceAll(message, "\r\n", "\n")), "\n\n")
	last := len(paragraphs) - 1
	for line := range strings.Lines(paragraphs[last]) {
		if value, ok := strings.CutPrefix(line, trailerKey); ok && last > 0 {
			return Origin(strings.TrimSpace(value)), strings.Join(paragraphs[1:last], "\n\n")
		}
	}
	return "", ""
}
