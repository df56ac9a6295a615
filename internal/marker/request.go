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

// IgnoredProperty names the pull request's property that records a comment which needed no answer. Its value is the
// digest of the comment's text, so that a comment which is edited into a request is heard.
func IgnoredProperty(thread, comment int) string {
	return fmt.Sprintf("adoagent.%s.ignored.%d.%d", version, thread, comment)
}
