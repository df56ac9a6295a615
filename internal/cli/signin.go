package cli

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/entra"
	"adoagent/internal/workspace"
)

// userCredential is the personal access token, or without one the login of the Azure CLI.
func userCredential(machine workspace.Machine, settings config.Settings, address azdo.Address) azdo.Credential {
	noPAT := settings.TokenProblem()
	if noPAT == nil {
		return azdo.Credential{Token: azdo.FixedToken(settings.Service.Token), Personal: true}
	}
	login := entra.Renewing(entra.AzureCLI{Env: machine.Env}, entra.AzureDevOps, func(token string) {
		machine.AddCredential("Azure DevOps token", token)
	})
	return azdo.Credential{Personal: true, AzureCLI: true, Token: func(ctx context.Context) (string, error) {
		if !settings.HasAzureCLI || !takesEntraTokens(address.CollectionURL) {
			return "", noPAT
		}
		token, err := login(ctx)
		if err != nil {
			return "", fmt.Errorf("%w, or %w", noPAT, err)
		}
		return token, nil
	}}
}

// takesEntraTokens is true of Azure DevOps Services, and of this machine. The token opens all of a person's
// organizations, so it must not go to whatever host a link or a remote names.
func takesEntraTokens(collectionURL string) bool {
	address, err := url.Parse(strings.ToLower(collectionURL))
	if err != nil {
		return false
	}
	name := address.Hostname()
	isServices := name == "dev.azure.com" || strings.HasSuffix(name, ".visualstudio.com")
	return isServices && address.Scheme == "https" || net.ParseIP(name).IsLoopback()
}

// tokenProblem says why there is no token for Azure DevOps, or is nil.
func tokenProblem(ctx context.Context, repo workspace.Repository) error {
	_, err := repo.Client.Credential.Token(ctx)
	return err
}
