package entra

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"adoagent/internal/proc"
)

// AzureCLI issues tokens for whoever ran az login.
type AzureCLI struct{ Env proc.Env }

// Issue runs az.
func (a AzureCLI) Issue(ctx context.Context, resource string) (Token, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it gave no answer in a minute"))
	defer cancel()
	var stdout, stderr bytes.Buffer
	err := proc.Run(ctx, proc.Command{
		Path: "az", Args: []string{"account", "get-access-token", "--resource", resource, "--output", "json"},
		Env: a.Env, Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		cause := strings.Join(strings.Fields(err.Error()+" "+stderr.String()), " ")
		return Token{}, fmt.Errorf("get a token from the Azure CLI: %s; run az login", cause)
	}
	var answer struct {
		AccessToken string `json:"accessToken"`
		ExpiresOn   int64  `json:"expires_on"`
	}
	// The output stays out of the error, as it may hold a token.
	if json.Unmarshal(stdout.Bytes(), &answer) != nil || answer.AccessToken == "" {
		return Token{}, errors.New("get a token from the Azure CLI: it printed none; try az account get-access-token")
	}
	if answer.ExpiresOn == 0 {
		// Versions before 2.54 give only a local time. None hands out a token with under five minutes left.
		return Token{answer.AccessToken, time.Now().Add(5 * time.Minute)}, nil
	}
	return Token{answer.AccessToken, time.Unix(answer.ExpiresOn, 0)}, nil
}
