package review

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/config"
	"adoagent/internal/finding"
	"adoagent/internal/marker"
)

func TestThePromptExplainsEachFieldOfItsSchemaAndNoOther(t *testing.T) {
	settings := config.Review{PromptTemplate: config.DefaultPromptTemplate}
	for _, brief := range []Brief{{}, {Criteria: []string{"c"}}, {Known: []Known{{}}}} {
		schema, prompt := reviewSchema(brief).JSON, prompts{brief: brief, settings: settings}.system()
		assert.True(t, json.Valid(schema))
		assert.Equal(t, quotedNames(prompt), fieldNames(string(schema)))
	}
	assert.Equal(t, quotedNames(verifyPrompt), fieldNames(string(verificationSchema().JSON)))
}

func quotedNames(text string) map[string]bool {
	names := map[string]bool{}
	for _, name := range regexp.MustCompile(`"[a-zA-Z]+"`).FindAllString(text, -1) {
		names[name] = true
	}
	return names
}

func fieldNames(schema string) map[string]bool {
	var required string
	for _, match := range regexp.MustCompile(`"required":\[(.*?)]`).FindAllStringSubmatch(schema, -1) {
		required += match[1]
	}
	return quotedNames(required)
}

func TestAFindingCitesPathsAndLines(t *testing.T) {
	body := "`src/a.go:12` passes nil (see line 7, and src/a.go:12), at 10:30, unlike lib/b.test.js:3-9."
	assert.Equal(t,
		[]marker.Place{{Path: "src/a.go", Line: 12, Lines: 1}, {Path: "c.go", Line: 7, Lines: 1}, {Path: "lib/b.test.js", Line: 3, Lines: 1}},
		citationsIn(finding.Finding{File: "c.go", Body: body}))
}
