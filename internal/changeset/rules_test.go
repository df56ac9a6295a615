package changeset

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestScopesAsPeopleWriteThem(t *testing.T) {
	for header, want := range map[string][]string{
		`applyTo: "**/*.{ts,tsx}, docs/**"`:        {"**/*.{ts,tsx}", "docs/**"},
		"applyTo: **/*.cs":                         {"**/*.cs"},
		"applyTo: [a/**, b/**]":                    {"a/**", "b/**"},
		"applyTo: '**'\nexcludeAgent: code-review": nil,
	} {
		_, globs := readScope("---\n" + header + "\n---\nRule.")
		assert.Equal(t, want, globs)
	}
}
