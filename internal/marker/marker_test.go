package marker

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The literals are the stored format: a later release must still read them.
func TestVersion1Reply(t *testing.T) {
	const stored = "Done.\n\n<!-- adoagent:v1 eyJyZXBseSI6eyJ0byI6Miwib3V0Y29tZSI6ImRvbmUifX0= -->"
	want := Marker{Reply: &Reply{To: 2, Status: Done}}
	assert.Equal(t, stored, want.Stamp("Done."))
	text, got, err := Read(stored + "\r\n")
	require.NoError(t, err)
	assert.Equal(t, "Done.", text)
	assert.Equal(t, &want, got)
}

func TestOnlyTheLastLineIsAMarker(t *testing.T) {
	line := Marker{Reply: &Reply{To: 1}}.Stamp("")[2:]
	for _, comment := range []string{line + "\nmore", "> " + line, "<!-- adoagent:v1 !!! -->", ""} {
		text, got, err := Read(comment)
		require.NoError(t, err)
		assert.Nil(t, got)
		assert.Equal(t, comment, text)
	}
	_, _, err := Read("<!-- adoagent:v2 e30= -->")
	assert.ErrorIs(t, err, ErrNewer)
}

func TestVersion1Trailer(t *testing.T) {
	const stored = "Subject !7\n\nOne.\n\nTwo.\n\nAdoagent-Request: v1 pr=7 thread=3 comment=1\n"
	assert.Equal(t, stored, CommentOrigin(7, 3, 1).Message("Subject !7", "One.\n\nTwo."))
	origin, answer := ReadMessage(stored + "Signed-off-by: Contributor\n")
	assert.Equal(t, CommentOrigin(7, 3, 1), origin)
	assert.Equal(t, "One.\n\nTwo.", answer)
	origin, _ = ReadMessage(stored + "\nA later paragraph.")
	assert.Empty(t, origin)
}
