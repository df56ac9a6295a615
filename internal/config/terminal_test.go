package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// settingsAt loads the settings of a terminal command from flags and NAME=value variables.
func settingsAt(t *testing.T, command Command, args, variables string) Settings {
	t.Helper()
	given, set := env{}, env{}
	for pair := range slices.Chunk(strings.Fields(args), 2) {
		for _, in := range Inputs(command) {
			if "--"+in.Flag() == pair[0] {
				given[in.Name] = pair[1]
			}
		}
	}
	for entry := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(entry, "=")
		set[name] = value
	}
	settings, err := Load(command, Source{Given: given, Lookup: lookup(set)})
	require.NoError(t, err)
	return settings
}

func TestProviderVariables(t *testing.T) {
	const all = "OPENAI_API_KEY=key-openai OPENAI_BASE_URL=http://127.0.0.1:1/v1 AZURE_OPENAI_API_KEY=key-azure " +
		"AZURE_OPENAI_ENDPOINT=http://127.0.0.1:2/ " +
		"ANTHROPIC_API_KEY=key-anthropic ANTHROPIC_BASE_URL=http://127.0.0.1:3 GOOGLE_API_KEY=key-google " +
		"GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:4 " +
		"GOOGLE_CLOUD_PROJECT=shop GOOGLE_CLOUD_LOCATION=eu GOOGLE_VERTEX_BASE_URL=http://127.0.0.1:5 OLLAMA_HOST=127.0.0.1:6 "
	for _, c := range []struct{ args, env, key, endpoint string }{
		{"", "", "key-openai", "http://127.0.0.1:1/v1"},
		{"", "INPUT_APIKEY=key-input", "key-input", "http://127.0.0.1:1/v1"},
		{"", "INPUT_AIPROVIDER=Anthropic", "key-anthropic", "http://127.0.0.1:3"},
		{"--ai-provider azure", "INPUT_AIPROVIDER=anthropic", "key-azure", "http://127.0.0.1:2"},
		{"--ai-provider azure --azure-api-endpoint http://127.0.0.1:7", "", "key-azure", "http://127.0.0.1:7"},
		{"--ai-provider openaicompatible --openai-compatible-api-endpoint http://127.0.0.1:8/v1", "", "key-openai",
			"http://127.0.0.1:8/v1"},
		{"--ai-provider google", "", "key-google", "http://127.0.0.1:4"},
		{"--ai-provider google", "GEMINI_API_KEY=key-gemini", "key-gemini", "http://127.0.0.1:4"},
		{"--ai-provider vertexai", "", "shop", "http://127.0.0.1:5"},
		{"--ai-provider ollama", "", "", "http://127.0.0.1:6"},
	} {
		model := settingsAt(t, ReviewCommand, c.args, all+c.env).Model
		assert.Equal(t, [2]string{c.key, c.endpoint}, [2]string{model.APIKey, model.Endpoint}, "%+v", c)
		assert.Equal(t, model.Provider == VertexAI, model.VertexLocation == "eu", "%+v", c)
	}
}

func TestGitHubTokenDoesNotOverruleAProvider(t *testing.T) {
	const tokens = "GITHUB_TOKEN=github_pat_last GH_TOKEN=github_pat_second "
	settings := settingsAt(t, RunCommand, "", tokens)
	assert.Equal(t, Copilot, settings.Model.Provider)
	assert.Equal(t, "github_pat_second", settings.Secrets["githubToken"])
	assert.Equal(t, "github_pat_first", settingsAt(t, RunCommand, "",
		tokens+"COPILOT_GITHUB_TOKEN=github_pat_first").Secrets["githubToken"])
	assert.Empty(t, settingsAt(t, RunCommand, "--ai-provider ollama", tokens).Secrets["githubToken"])
}

func TestMissingKeyNamesItsVariable(t *testing.T) {
	settings := settingsAt(t, ReviewCommand, "--ai-provider google", "OPENAI_API_KEY=key-openai")
	assert.Contains(t, Spell(settings.ModelProblem(), ReviewCommand), "GEMINI_API_KEY or GOOGLE_API_KEY")
}

func TestOllamaAddress(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "localhost": "http://localhost:11434", ":9000": "http://127.0.0.1:9000", "[::1]": "http://[::1]:11434",
		"localhost:9000/ollama": "http://localhost:9000/ollama", "https://localhost": "https://localhost",
	} {
		assert.Equal(t, want, ollamaAddress(text))
	}
}

func TestAProblemIsSpelledForItsCommandAndValuesStayAsTyped(t *testing.T) {
	bad := Errorf("%s is %q: use %s", Name("modelName"), "maxTokens", Name("apiKey"))
	wrapped := errors.Join(errors.New("maxTokens"), fmt.Errorf("review: %w", bad))
	for command, want := range map[Command]string{
		AgentTask:     `modelName is "maxTokens": use apiKey`,
		ReviewCommand: `--model-name is "maxTokens": use apiKey`,
		Pilot:         `adapters.azure_devops.model_name is "maxTokens": use adapters.azure_devops.api_key`,
	} {
		assert.Equal(t, "maxTokens\nreview: "+want, Spell(wrapped, command))
	}
}

func TestOnlyWhatShapesAReviewAndIsSetCounts(t *testing.T) {
	usual := settingsAt(t, ReviewCommand, "--model-name m", "").ReviewShape()
	assert.Equal(t, []string{`modelName="m"`}, usual, "no default is in it, so a new input changes nothing")
	same := "--model-name m --active true --gate-severity high --enable-verification Yes --max-input-tokens 200,000"
	assert.Equal(t, usual, settingsAt(t, ReviewCommand, same, "").ReviewShape())
	assert.NotEqual(t, usual, settingsAt(t, ReviewCommand, "--model-name m --temperature 0", "").ReviewShape())
}

func TestWhichVariablesAreKeptFromTheModel(t *testing.T) {
	for variable, want := range map[string][2]bool{
		"SYSTEM_ACCESSTOKEN": {true, true}, "GH_TOKEN": {true, true}, "AZURE_DEVOPS_EXT_PAT": {true, true},
		"GEMINI_API_KEY": {false, true}, "GOOGLE_CLOUD_PROJECT": {false, false}, "PRE_COMMANDS": {false, false},
	} {
		for i, command := range []Command{AgentTask, RunCommand} {
			kept := slices.ContainsFunc(Credentials(command), func(c Credential) bool { return c.Variable == variable })
			assert.Equal(t, want[i], kept, variable)
		}
	}
}

func TestListsSplitOutsideBraces(t *testing.T) {
	assert.Equal(t, []string{"*.{a,b}", " c", "{open,x", "d", "e"}, splitList("*.{a,b}, c\n{open,x\nd、e"))
}
