package provider

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"

	"adoagent/internal/config"
	"adoagent/internal/copilot"
	"adoagent/internal/llm"
	"adoagent/internal/proc"
	"adoagent/internal/transport"
)

// CopilotCLI finds the CLI, or installs it.
func (m Models) CopilotCLI(ctx context.Context, env proc.Env) (copilot.CLI, error) {
	cli, err := copilot.Locate(ctx, copilot.Install{
		Version: m.settings.Agent.CopilotVersion, CacheDir: m.machine.ToolsDir, Env: env, OnProgress: m.log.Print,
	})
	if err == nil {
		m.log.Infof("Using the Copilot CLI %s at %s.", cli.Version, cli.Path)
	}
	return cli, err
}

// CopilotOptions signs the CLI in for one conversation: to GitHub if there is a token, else to the team's provider.
func (m Models) CopilotOptions(ctx context.Context, env proc.Env) (options copilot.Options, err error) {
	settings := m.settings.Agent
	options = copilot.Options{Env: env, Access: copilot.Files, OnStep: m.log.Print}
	if settings.AllowShell {
		options.Access = copilot.Shell
	}
	if options.ExtraArgs, err = copilot.SplitArgs(settings.CopilotArgs); err != nil {
		return options, err
	}
	if m.settings.GitHubTokenProblem() == nil {
		options.GitHubToken, options.Model = settings.GitHubToken, m.settings.CopilotModel()
		return options, nil
	}
	provider, model := forCopilot(m.settings.Model)
	provider.WireAPI = cmp.Or(env.Get("COPILOT_PROVIDER_WIRE_API"), provider.WireAPI)
	if m.settings.Model.Provider == config.VertexAI {
		client := m.machine.Network.Client(transport.Policy{Timeout: time.Minute, MaxBody: 1 << 20})
		provider.BearerToken, err = llm.GoogleToken(ctx, client)
		m.log.Secrets.Add("Google access token", provider.BearerToken)
	}
	options.Provider, options.Model = &provider, model
	return options, err
}

// forCopilot says how the CLI reaches a provider, and what it must call the model there.
func forCopilot(model config.Model) (provider copilot.Provider, name string) {
	provider, name = copilot.Provider{Type: "openai", BaseURL: model.Endpoint, APIKey: model.APIKey}, model.Name
	switch model.Provider {
	case config.OpenAI:
		provider.WireAPI = "responses" // Its newer models refuse tools on chat completions.
	case config.Azure, config.Anthropic:
		provider.Type = model.Provider
	case config.Ollama:
		provider.BaseURL += "/v1"
	case config.Google:
		provider.BaseURL += "/v1beta/openai"
	case config.VertexAI:
		project := url.PathEscape(model.APIKey)
		provider.BaseURL += "/v1/projects/" + project + "/locations/" + model.VertexLocation + "/endpoints/openapi"
		provider.APIKey, name = "", "google/"+strings.TrimPrefix(name, "google/")
	}
	return provider, name
}

// CheckArgs finds a bad copilotArgs, which config cannot judge.
func CheckArgs(settings config.Agent) error {
	if _, err := copilot.SplitArgs(settings.CopilotArgs); err != nil {
		return config.Errorf("%s is not valid: %w", config.Name("copilotArgs"), err)
	}
	return nil
}
