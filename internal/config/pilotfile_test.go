package config

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const existingFile = `version: "1.0"
gateway: {host: 0.0.0.0, port: 8080, tls: false}
adapters:
  slack:
    bot_token: "${NOT_SET}"
  azure_devops:
    enabled: true
    pat: ${PAT}
    organization: Default Collection
    project: 2024
    base_url: https://tfs.test/tfs/
    work_item_types: [Bug, User Story]
    pre_commands:
      - export A=1
      - echo ${A}
    polling: {enabled: yes, interval: 1m}
    stale_label_cleanup:
      threshold: 2h
    done_state:
orchestrator:
  model: other
  max_concurrent: 3
  execution: {mode: parallel, pr_timeout: 0}
execution:
  pipeline_id: 7
projects:
  - name: other
`

func TestAnExistingPilotFileLoadsHoweverItWasSaved(t *testing.T) {
	windows := strings.ReplaceAll(existingFile, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	require.NoError(t, err)
	for _, saved := range []string{existingFile, "\ufeff" + windows, wide, "---\n" + strings.TrimSpace(existingFile)} {
		s, err := LoadPilot([]byte(saved), lookup(env{"PAT": "token\n"}))
		require.NoError(t, err)
		assert.Equal(t, Service{
			Enabled: true, Token: "token", Organization: "Default Collection", Project: "2024", Repository: "2024",
			BaseURL: "https://tfs.test/tfs",
			Polling: true, PollInterval: time.Minute, WatchInterval: 30 * time.Second, CleanInterval: 30 * time.Minute, PipelineID: 7,
			Host: "0.0.0.0", Port: 8080, DataDir: "~/.pilot/adoagent",
		}, s.Service)
		assert.Equal(t, WorkItems{
			Tag: "pilot", Types: []string{"Bug", "User Story"}, Execution: "parallel", MaxConcurrent: 3, WaitForMerge: true,
			FollowThrough: true, CleanStale: true, StaleAfter: 2 * time.Hour,
		}, s.WorkItems)
		assert.Equal(t, "export A=1\necho ${A}", s.Agent.PreCommands)
	}
}

func TestMistakesInPilotsFileAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"done_state:", "done_stat:", "line 19: adapters.azure_devops.done_stat is not a key"},
		{"interval: 1m", "intervall: 1m", "polling.intervall"},
		{"interval: 1m", "interval: 60", `adapters.azure_devops.polling.interval is "60": use a time with its unit`},
		{"${PAT}", "${PAT2}", "uses the variable PAT2, which is not set"},
		{"azure_devops:", "azuredevops:", "enabled is not true"},
		{"    project: 2024\n", "", "project is not set"},
		{"    enabled: true", "\tenabled: true", "indent with spaces"},
		{"pat: $", "pat:\u00a0$", "no-break spaces"},
		{"    done_state:", "\u00a0\u00a0\u00a0\u00a0done_state: Closed", "line 19 is indented with no-break spaces"},
		{"version:", "```yaml\nversion:", "remove the ``` lines"},
		{"pipeline_id: 7", "mode: sequential", "also set elsewhere"},
	} {
		_, err := LoadPilot([]byte(strings.Replace(existingFile, c[0], c[1], 1)), lookup(env{"PAT": "token"}))
		assert.Contains(t, Spell(err, Pilot), c[2])
	}
}

func TestBaseURLWithOrWithoutTheCollection(t *testing.T) {
	for base, want := range (env{
		"https://tfs.test/tfs": "https://tfs.test/tfs/My%20Org", "https://tfs.test/tfs/my%20org": "https://tfs.test/tfs/my%20org",
		"https://tfs.test/My Org": "https://tfs.test/My Org",
	}) {
		assert.Equal(t, want, Service{BaseURL: base, Organization: "My Org"}.CollectionURL())
	}
}

func TestALegacyCodePageIsNamed(t *testing.T) {
	for _, name := range []string{"Caf\xe9", "\x93\xfa\x96\x7b", "a\x00"} {
		_, err := LoadPilot([]byte(strings.Replace(existingFile, "2024", name, 1)), lookup(env{"PAT": "token"}))
		assert.ErrorContains(t, err, "save it as UTF-8")
	}
}
