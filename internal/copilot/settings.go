package copilot

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"adoagent/internal/proc"
)

// backgroundWaitSeconds is how long the CLI waits for background work after the answer.
const backgroundWaitSeconds = "10"

// Access is what the model may do.
type Access int

const (
	// Shell allows all tools.
	Shell Access = iota
	// Files allows reading and editing the files under Options.Dir.
	Files
	// ReadOnly allows reading them.
	ReadOnly
)

// Options are the settings of one conversation.
type Options struct {
	Dir         string
	Env         proc.Env // already free of Azure DevOps secrets
	GitHubToken string   // unused when Provider is set
	Provider    *Provider
	Model       string
	Access      Access
	// ReasoningEffort is empty for the model's own default.
	ReasoningEffort string
	// Folders are open to the model beside Dir.
	Folders []string
	// Pictures are files that go with the first prompt.
	Pictures  []string
	ExtraArgs []string
	OnStep    func(string)
}

func (a Access) flags() []string {
	// The temporary folder holds the CLI's own settings. A model that wrote a hook there could run commands.
	confined := []string{"--deny-tool=shell", "--disallow-temp-dir", "--disable-builtin-mcps"}
	switch a {
	case Shell:
		return []string{"--allow-all-tools"}
	case Files:
		return append(confined, "--available-tools=view,grep,rg,glob,edit,create,apply_patch", "--allow-tool=write")
	default:
		return append(confined, "--available-tools=view,grep,rg,glob", "--deny-tool=write")
	}
}

// baseEnv removes GitHub tokens and the CLI's own variables. It has over a
// hundred, many of which start hooks or redirect it, so the few that stay are listed here.
func baseEnv(env proc.Env) proc.Env {
	kept := []string{
		"COPILOT_PKG_CACHE_HOME", "COPILOT_CACHE_HOME", "COPILOT_GH_HOST", "COPILOT_PROXY_KERBEROS_SPN",
		"COPILOT_AUTO_TIER", "COPILOT_CUSTOM_INSTRUCTIONS_DIRS", "COPILOT_TASK_WAIT_TIMEOUT_SECONDS",
		"COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS", "COPILOT_PROVIDER_MODEL_ID",
		"COPILOT_PROVIDER_AZURE_API_VERSION", "COPILOT_PROVIDER_WIRE_API",
	}
	tokens := []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	return env.Without(func(name, _ string) bool {
		name = strings.ToUpper(name)
		own := strings.HasPrefix(name, "COPILOT_") || strings.HasPrefix(name, "GITHUB_COPILOT_")
		return own && !slices.Contains(kept, name) || slices.Contains(tokens, name)
	}).With("COPILOT_AUTO_UPDATE", "false")
}

func (o Options) environment(home, bearerToken string) proc.Env {
	env := baseEnv(o.Env).With("COPILOT_HOME", home)
	set := func(name, value string) {
		if value != "" {
			env = env.With(name, value)
		}
	}
	setDefault := func(name, value string) { set(name, cmp.Or(env.Get(name), value)) }
	setDefault("COPILOT_TASK_WAIT_TIMEOUT_SECONDS", backgroundWaitSeconds)
	if o.Provider == nil {
		// A pipeline that has taken the CLI offline itself must not have its code sent to GitHub.
		if strings.EqualFold(o.Env.Get("COPILOT_OFFLINE"), "true") {
			for _, name := range []string{
				"OFFLINE", "MODEL", "PROVIDER_TYPE", "PROVIDER_BASE_URL", "PROVIDER_API_KEY", "PROVIDER_BEARER_TOKEN",
			} {
				set("COPILOT_"+name, o.Env.Get("COPILOT_"+name))
			}
		}
		return env.With("COPILOT_GITHUB_TOKEN", o.GitHubToken)
	}
	set("COPILOT_OFFLINE", "true")
	set("COPILOT_PROVIDER_TYPE", o.Provider.Type)
	set("COPILOT_PROVIDER_BASE_URL", o.Provider.BaseURL)
	set("COPILOT_PROVIDER_API_KEY", o.Provider.APIKey)
	set("COPILOT_PROVIDER_BEARER_TOKEN", bearerToken)
	set("COPILOT_PROVIDER_WIRE_MODEL", o.Provider.WireModel)
	setDefault("COPILOT_PROVIDER_WIRE_API", o.Provider.WireAPI)
	if o.Provider.WireModel != "" {
		setDefault("COPILOT_PROVIDER_MODEL_ID", o.Model)
	}
	// On chat completions the limit would go out as max_tokens, which reasoning models refuse.
	if o.Provider.MaxOutputTokens > 0 && env.Get("COPILOT_PROVIDER_WIRE_API") == Responses {
		setDefault("COPILOT_PROVIDER_MAX_OUTPUT_TOKENS", strconv.Itoa(o.Provider.MaxOutputTokens))
	}
	return env
}
