package marker

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The literals in this file are the stored format: a later release must still read them.
func TestVersion1Markers(t *testing.T) {
	for _, c := range []struct {
		marker Marker
		stored string
	}{
		{
			Marker{Reply: &Reply{To: 2, Status: DryRun, Attempt: 1, Commit: "c", On: "o", Closing: true}},
			`{"reply":{"to":2,"outcome":"dryRun","attempt":1,"commit":"c","on":"o","closing":true}}`,
		},
		{
			Marker{Reply: &Reply{To: 2, Status: Failed}},
			`{"reply":{"to":2,"outcome":"failed"}}`,
		},
		{
			Marker{Reply: &Reply{To: 2, Status: Refused}},
			`{"reply":{"to":2,"outcome":"refused"}}`,
		},
		{
			Marker{Reply: &Reply{To: 2, Status: Unchecked}},
			`{"reply":{"to":2,"outcome":"refused","attempt":1}}`,
		},
		{
			Marker{Finding: &Finding{
				Reviewer: "r", ID: "i", Iteration: 2, Severity: "high", BornClosed: true,
				Place: Place{Path: "p", Line: 3, Lines: 4, Left: true, Code: "c", Before: "b", After: "a", Copies: 5},
			}},
			`{"finding":{"reviewer":"r","id":"i","iteration":2,"severity":"high","place":{"path":"p","line":3,"lines":4,` +
				`"left":true,"code":"c","before":"b","after":"a","copies":5},"bornClosed":true}}`,
		},
		{
			Marker{Verdict: &Verdict{Fixed: true, Iteration: 2, Closing: true}},
			`{"verdict":{"fixed":true,"iteration":2,"closing":true}}`,
		},
		{
			Marker{Summary: &Summary{
				Reviewer: "r", Iteration: 2, Notice: true,
				Last: &Reviewed{
					Commit: "c", Base: "b", Iteration: 1, Settings: "s", Rules: "u", Limited: []string{"l"}, Summary: "t",
					Criteria: []Criterion{{Status: "met", Note: "n"}},
				},
				Entries: []Entry{{Severity: "low", Title: "t", Body: "b", File: "f", Dismissed: true}},
				Scope: Scope{Name: "n", Include: []string{"i"}, Exclude: []string{"e"}, Context: true, Active: true,
					Gate: "high", MinSeverity: "low"},
			}},
			`{"summary":{"reviewer":"r","iteration":2,"notice":true,` +
				`"last":{"commit":"c","base":"b","iteration":1,"settings":"s","rules":"u","limited":["l"],"summary":"t",` +
				`"criteria":[{"status":"met","note":"n"}]},` +
				`"loose":[{"severity":"low","title":"t","body":"b","file":"f","dismissed":true}],` +
				`"scope":{"name":"n","include":["i"],"exclude":["e"],"context":true,"active":true,"gate":"high","minSeverity":"low"}}}`,
		},
		{
			Marker{FileReview: &FileReview{Reviewer: "r", Path: "p", Prompt: "d"}},
			`{"fileReview":{"reviewer":"r","path":"p","prompt":"d"}}`,
		},
		{
			Marker{Static: &Static{Reviewer: "r", Build: "9"}},
			`{"static":{"reviewer":"r","build":"9"}}`,
		},
		{
			Marker{Note: &Note{Kind: "k"}},
			`{"note":{"kind":"k"}}`,
		},
	} {
		comment := "Text\n\n<!-- adoagent:v1 " + base64.StdEncoding.EncodeToString([]byte(c.stored)) + " -->"
		assert.Equal(t, comment, c.marker.Stamp("Text"), c.stored)
		_, got, err := Read(comment)
		require.NoError(t, err)
		assert.Equal(t, &c.marker, got)
	}
}

func TestVersion1Origins(t *testing.T) {
	for stored, want := range map[string]Origin{
		"v1 pr=7 thread=3 auto":             UnaskedOrigin(7, 3),
		"v1 prompt=118a1de593252b71 on=abc": PromptOrigin("tidy", "abc"),
		"v1 item=5 attempt=2 fresh=true":    ItemOrigin(5, 2, true),
		"v1 item=5 attempt=2 fresh=false":   ItemOrigin(5, 2, false),
	} {
		message := "Subject\n\nAdoagent-Request: " + stored + "\n"
		assert.Equal(t, message, want.Message("Subject", ""))
		got, _ := ReadMessage(message)
		assert.Equal(t, want, got)
		assert.Equal(t, want == UnaskedOrigin(7, 3), got.IsUnasked())
		assert.Equal(t, want == ItemOrigin(5, 2, true), got.StartsItem())
	}
}

func TestVersion1ClaimNoteAndDigest(t *testing.T) {
	const stored = "adoagent:v1 owner=o for=f run=9 queued=true pr=7"
	want := Claim{Owner: "o", Installation: "f", Run: 9, Queued: true, PullRequest: 7}
	assert.Equal(t, stored, want.String())
	got, isClaim := ReadClaim(stored)
	assert.True(t, isClaim)
	assert.Equal(t, want, got)

	assert.Equal(t, "(adoagent:v1 started 4)", ItemNote("started", 4))
	assert.True(t, HasItemNote("Text<br><sub>(adoagent:v1 started 4)</sub>"))
	assert.Equal(t, "59b271ae1bbcb1d3", Digest("a", "b"))
}
