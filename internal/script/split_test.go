package script

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzSplit only parses: the text is never run.
func FuzzSplit(f *testing.F) {
	for _, text := range []string{
		`npm ci, echo "a, b" | tr a b # c, d`, "cat <<E; a\nb\nE\nif a; then\n b\nfi\nc &\nd \\\n e",
		"if ($a) {\n b `\n c\n}\nelse { 'd, e' }", "a ^, b, (c, d)",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		letters := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, ",", "")), "") }
		for language, sh := range []shell{bash(""), powerShell(""), cmdShell("")} {
			commands, failure := sh.split(text)
			if failure != nil {
				require.Empty(t, commands, "nothing runs after a syntax error")
				continue
			}
			var all strings.Builder
			for _, c := range commands {
				require.Contains(t, c.source, c.text)
				all.WriteString(c.source + " ")
				if language == 0 {
					_, err := parseBash(c.source)
					require.NoError(t, err, "%q is a whole command", c.source)
				}
			}
			if !strings.ContainsAny(text, "#:\\\x00") {
				require.Equal(t, letters(text), letters(all.String()), "only comments and escaped line ends may go")
			}
		}
	})
}

func TestTooManyCommandsAreRefused(t *testing.T) {
	for _, separator := range []string{"\n", ", "} {
		_, err := Run(t.Context(), Job{Text: strings.Repeat("true"+separator, maxBreaks) + "true"})
		require.ErrorContains(t, err, "put them in a script file")
	}
}
