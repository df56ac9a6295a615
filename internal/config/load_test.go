package config

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type env = map[string]string

func load(task Command, variables env) (Settings, error) {
	return Load(task, Source{Lookup: lookup(variables)})
}

func lookup(variables env) func(string) (string, bool) {
	return func(name string) (string, bool) { value, set := variables[name]; return value, set }
}

func TestPrecedence(t *testing.T) {
	variables := env{"INPUT_PRECOMMANDS": "input", "PRE_COMMANDS": "variable", "INPUT_FAILONPRECMDERROR": "false",
		"FAIL_ON_PRECMD_ERROR": "1",
		"INPUT_GITHUBTOKEN":    "$(TOKEN)", "GITHUB_TOKEN": "github_pat_x", "INPUT_COMMITMESSAGE": "input"}
	s, err := Load(AgentTask, Source{Given: env{"commitMessage": "flag"}, Lookup: lookup(variables)})
	require.NoError(t, err)
	assert.Equal(t, "flag", s.Agent.CommitMessage)
	assert.Equal(t, "input", s.Agent.PreCommands)
	assert.True(t, s.Agent.FailOnPreCommandError, "the manifest's default must not mask the variable")
	assert.NoError(t, s.GitHubTokenProblem())
	assert.Equal(t, 15*time.Minute, s.Agent.RequestTimeout)
}

func TestEveryBadValueIsNamedWithItsRemedy(t *testing.T) {
	_, err := load(AgentTask, env{"INPUT_DRYRUN": "$(dry)", "INPUT_ALLOWSHELL": "nope", "INPUT_REQUESTTIMEOUTMINUTES": "NaN",
		"INPUT_AIPROVIDER": "gpt", "INPUT_APIKEY": "sk-1\nsk-2"})
	for _, want := range []string{"dryRun is still $(dry)", `allowShell is "nope": use true or false`,
		"requestTimeoutMinutes", "use one of openai", "apiKey is not valid"} {
		assert.ErrorContains(t, err, want)
	}
	assert.NotContains(t, err.Error(), "sk-1")
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	s, err := load(AgentTask, env{"INPUT_DRYRUN": "Yes", "INPUT_AIPROVIDER": "Azure",
		"INPUT_ALLOWEDUSERS":     "a@x.test; 'b@x.test',\r\n- DOMAIN\\c",
		"INPUT_AZUREAPIENDPOINT": "https://r.test/openai/deployments/d/chat/completions?api-version=1"})
	require.NoError(t, err)
	assert.True(t, s.Agent.DryRun)
	assert.Equal(t, []string{"a@x.test", "b@x.test", `DOMAIN\c`}, s.Agent.AllowedUsers)
	assert.Equal(t, "https://r.test", s.Model.Endpoint)
	assert.ErrorContains(t, s.ModelProblem(), "needs modelName")
}

func TestTokenProblems(t *testing.T) {
	for token, want := range (env{"": "is not set", "$(GH)": "is still $(GH)", "ghp_abc": "classic token"}) {
		s, err := load(AgentTask, env{"INPUT_GITHUBTOKEN": token})
		require.NoError(t, err)
		assert.ErrorContains(t, s.GitHubTokenProblem(), want)
	}
}

func TestTheOriginalReviewInputsKeepTheirDefaults(t *testing.T) {
	original := env{
		"useAIGeneration": "false", "aiProvider": "openai", "maxFileSizeInLines": "1500", "modelName": "", "apiKey": "",
		"azureApiEndpoint":            "",
		"openaiCompatibleApiEndpoint": "", "ollamaApiEndpoint": "http://localhost:11434", "codingStandardsFile": "",
		"promptTemplate": DefaultPromptTemplate,
		"maxTokens":      "", "temperature": "", "enableInlineComments": "false", "reviewMode": "holistic",
		"analyzeChangesOnly": "false",
		"minSeverity":        "low", "customInstructions": "", "enableVerification": "true", "maxInputTokens": "200000",
		"skipDraftPullRequests": "false",
		"debug":                 "false", "comment": "This is **sample** _text_", "active": "false", "addCommentOnlyOnce": "false",
		"updatePreviousComment": "false",
		"markdownFile":          "", "pullRequestId": "", "repositoryId": "", "allowedFileExtensions": "", "exclusionString": "",
	}
	declared := env{}
	for _, in := range Inputs(ReviewTask) {
		declared[in.Name] = in.Default
	}
	assert.Len(t, original, 30)
	assert.Subset(t, declared, original)
}

func TestReviewValuesAsPeopleTypeThem(t *testing.T) {
	s, err := load(ReviewTask, env{
		"INPUT_REVIEWMODE": "whole", "INPUT_TEMPERATURE": "0,2", "INPUT_MAXINPUTTOKENS": "100,000",
		"INPUT_PULLREQUESTID": "$(System.PullRequest.PullRequestId)",
		"INPUT_MARKDOWNFILE":  "/s/", "BUILD_SOURCESDIRECTORY": "/s",
		"INPUT_EXCLUDEPATHS": "*.{png,SVG}, docs\\old\\\n/vendor", "INPUT_MAXTOKENS": "lots",
	})
	require.NoError(t, err)
	assert.ErrorContains(t, s.Review.Problem, "maxTokens")
	assert.Equal(t, Holistic, s.Review.Mode)
	assert.Len(t, s.Warnings, 1)
	assert.InDelta(t, 0.2, *s.Review.Temperature, 0)
	assert.Equal(t, 100_000, s.Review.MaxInputTokens)
	assert.Empty(t, s.Static.MarkdownFile)
	for path, want := range map[string]bool{"a/b.svg": true, "Docs/old/x.md": true, "vendor/x.go": true,
		"src/vendor/x.go": false, "docs/new.md": false} {
		assert.Equal(t, want, s.Review.Excludes(path), path)
	}
}

func TestOnlyTheChosenProvidersEndpointIsChecked(t *testing.T) {
	variables := env{"INPUT_AZUREAPIENDPOINT": "x.openai.azure.com"}
	_, err := load(AgentTask, variables)
	require.NoError(t, err)
	variables["INPUT_AIPROVIDER"] = "azure"
	_, err = load(AgentTask, variables)
	assert.ErrorContains(t, err, "https://")
}
