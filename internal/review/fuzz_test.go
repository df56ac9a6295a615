package review

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzAnswer(f *testing.F) {
	for _, text := range []string{
		`{"summary":"S","findings":[` + oneFinding + `]}`, "<think>[1]</think>```json\n[]\n```",
		`{"bugs":{"a":[{"issue":"x","path":"p","line":"3-4"}]}}`,
	} {
		f.Add(text, uint(20))
	}
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		if got, err := parseAnswer(text); err == nil {
			for _, c := range got.claims {
				require.Regexp(t, `^[^\n]{1,200}$`, c.title)
				require.GreaterOrEqual(t, min(c.line, c.endLine, c.severity.Rank()), 0)
			}
		}

		// Whatever a finding quotes, it arrives as it is, and no part of the answer passes for all of it.
		text = strings.ToValidUTF8("x"+text, "?")
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		whole := `{"fixed":[],"findings":[{"title":"T","snippet":` + string(quoted) + `}]}`
		for _, wrapped := range []string{whole, "Here:\n```json\n" + whole + "\n```\nSee [1].", "<think>[{</think>" + whole} {
			got, err := parseAnswer(wrapped)
			require.NoError(t, err)
			require.Equal(t, []claim{{title: "T", severity: "medium", snippet: text}}, got.claims)
		}
		_, err = parseAnswer(whole[:cut%uint(len(whole))])
		require.Error(t, err)
	})
}
