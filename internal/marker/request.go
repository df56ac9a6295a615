package marker

import "fmt"

// Addressed is a reply in a thread that a request in another thread has dealt with.
type Addressed struct {
	For Origin `json:"for"`
	// Closes is set when the reply resolves the thread, and Closing until that has been done, as in a Reply.
	Closes  bool `json:"closes,omitempty"`
	Closing bool `json:"closing,omitempty"`
}

// Repair opens the thread of work that nobody asked for: on failed builds, or else on a conflict.
type Repair struct {
	// On is the source commit that has the trouble.
	On     string `json:"on"`
	Builds []int  `json:"builds,omitempty"`
}

// Unanswered says why a comment has no reply: it needed none, or else the tries to answer it failed.
type Unanswered struct{ Failures int }

// Value starts with the digest of the comment, so that one which is edited is read afresh.
func (u Unanswered) Value(comment string) string { return fmt.Sprint(Digest(comment), " ", u.Failures) }

// ReadUnanswered is the reverse of Value.
func ReadUnanswered(value, comment string) (u Unanswered, found bool) {
	_, err := fmt.Sscanf(value, Digest(comment)+" %d", &u.Failures)
	return u, err == nil
}

// IgnoredProperty names the pull request's property that holds a comment's Unanswered.
func IgnoredProperty(thread, comment int) string {
	return fmt.Sprintf("adoagent.%s.ignored.%d.%d", version, thread, comment)
}
