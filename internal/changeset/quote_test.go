package changeset

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/diff"
)

func TestAQuoteIsFoundUntilItsCodeGoes(t *testing.T) {
	quote := quoteTokens("run('rm ' + name, \"***\"); // cleans up\n}")
	for code, want := range map[string]float64{
		`run('rm ' + name, "hunter22"); // TODO`:          1,
		"await run(\n  \"rm \" + name,\n  'hunter22',\n)": 1,
		`if (ok) run('rm ' + /* why */ name, "x")`:        1,
		`run('rm', [name], "hunter22"); // cleans up`:     0,
		"}": 0,
	} {
		assert.Equal(t, want, shareFound(quote, diff.Compare(nil, diff.Split(code))), code)
	}
}

func TestTheQuoteIsTheSnippetWhereThatIsInTheLines(t *testing.T) {
	lines := diff.Compare(nil, []string{"  total := eval(input)"})
	assert.Equal(t, "eval(input)", quoteOf(lines, "+3| eval(input)"))
	assert.Equal(t, "total := eval(input)", quoteOf(lines, "evaluate(input)"))
}
