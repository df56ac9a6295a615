package workspace

import (
	"context"

	"adoagent/internal/config"
	"adoagent/internal/entra"
	"adoagent/internal/host"
	"adoagent/internal/proc"
)

// azureSignIn is the source of tokens for Azure OpenAI, or nil where a key serves. env has the agent's variables.
func (m Machine) azureSignIn(env proc.Env, model config.Model) func(context.Context) (string, error) {
	if !model.UsesEntra() {
		return nil
	}
	keepSecret := func(value string) { m.AddCredential("Microsoft Entra credential", value) }
	var issuer entra.Issuer = entra.AzureCLI{Env: m.Env}
	if model.ServiceConnection != "" {
		connection := entra.Connection{
			ID: model.ServiceConnection, Getenv: env.Get, JobToken: host.ReadBuild(env.Get).Token, OnSecret: keepSecret,
			Client: m.Network.SignInClient(),
		}
		keepSecret(connection.Secret())
		issuer = connection
	}
	return entra.Renewing(issuer, entra.AzureOpenAI(model.Endpoint), keepSecret)
}
