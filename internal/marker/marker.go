// Package marker is the format of what adoagent stores in Azure DevOps: the hidden last line of
// its comments, and the trailer of its commits. Released versions must stay readable.
package marker

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
)

const version = "v1"

var markerLine = regexp.MustCompile(`^<!-- adoagent:(v\d+) (\S+) -->$`)

// ErrNewer means that a later release wrote the marker; acting without it could do work twice.
var ErrNewer = errors.New("a newer adoagent wrote a comment here: upgrade this one")

// Marker says what one of our comments is. One field is set.
type Marker struct {
	Reply      *Reply      `json:"reply,omitempty"`
	Finding    *Finding    `json:"finding,omitempty"`
	Verdict    *Verdict    `json:"verdict,omitempty"`
	Summary    *Summary    `json:"summary,omitempty"`
	FileReview *FileReview `json:"fileReview,omitempty"`
	Static     *Static     `json:"static,omitempty"`
	Note       *Note       `json:"note,omitempty"`
	Addressed  *Addressed  `json:"addressed,omitempty"`
	Repair     *Repair     `json:"repair,omitempty"`
}

// Status is what became of a request.
type Status string

// Done, Question and Cannot are final.
const (
	Done    Status = "done"
	Failed  Status = "failed"
	Refused Status = "refused"
	DryRun  Status = "dryRun"
	// Question and Cannot end the model's turn without a change. The asker's next comment goes on from there.
	Question Status = "question"
	Cannot   Status = "cannot"
	// Unchecked is a refusal that is no judgement, since it could not be found out whether the author may ask.
	Unchecked Status = "unchecked"
)

// Reply answers the request in the comment To of the same thread.
type Reply struct {
	To     int    `json:"to"`
	Status Status `json:"outcome"`
	// Attempt counts the failures of this request.
	Attempt int `json:"attempt,omitempty"`
	// Commit is the commit that was pushed for it.
	Commit string `json:"commit,omitempty"`
	// On is the commit that a dry run started from.
	On string `json:"on,omitempty"`
	// Withdraws is set when the reply takes back its thread's finding.
	Withdraws Evidence `json:"withdraws,omitzero"`
	// Closing is set until the thread has been closed. It tells a run that died between the reply
	// and the close from a person who reopened the thread.
	Closing bool `json:"closing,omitempty"`
}

// IsWithdrawal reports whether the reply takes back its thread's finding.
func (r Reply) IsWithdrawal() bool { return r.Withdraws != Evidence{} }

// storedReply is a Reply as format v1 has it, where Unchecked is a refusal whose attempt is 1.
type storedReply Reply

// MarshalJSON writes format v1.
func (r Reply) MarshalJSON() ([]byte, error) {
	if r.Status == Unchecked {
		r.Status, r.Attempt = Refused, 1
	}
	return json.Marshal(storedReply(r))
}

// UnmarshalJSON reads format v1.
func (r *Reply) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*storedReply)(r))
	if r.Status == Refused && r.Attempt == 1 {
		r.Status, r.Attempt = Unchecked, 0
	}
	return err
}

// Stamp returns the comment text with the marker as its last line.
func (m Marker) Stamp(text string) string {
	data, _ := json.Marshal(m) // Plain strings, numbers and slices cannot fail.
	// Base64, because the service scans comments for mentions and links.
	return text + "\n\n<!-- adoagent:" + version + " " + base64.StdEncoding.EncodeToString(data) + " -->"
}

// Read splits a comment into its text and its marker, which is nil if there is none.
// Whether the comment's author may be believed is the caller's question.
func Read(comment string) (text string, m *Marker, err error) {
	trimmed := strings.TrimRight(comment, " \t\r\n")
	start := strings.LastIndexByte(trimmed, '\n') + 1
	match := markerLine.FindStringSubmatch(trimmed[start:])
	if match == nil {
		return comment, nil, nil
	}
	text = strings.TrimRight(trimmed[:start], "\r\n")
	if match[1] != version {
		return text, nil, ErrNewer
	}
	data, err := base64.StdEncoding.DecodeString(match[2])
	if err != nil || json.Unmarshal(data, &m) != nil || m == nil {
		return comment, nil, nil
	}
	return text, m, nil
}

// Digest is a short, stable name for the given parts.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
