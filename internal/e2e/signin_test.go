package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

const (
	connectionID = "0b1c2d3e-aaaa-bbbb-cccc-0123456789ab"
	clientSecret = "client~secret-0123456789"
	assertion    = "assertion-of-the-job-0123456789"
)

// connection starts an authority whose token is the model's key, and returns the variables that the agent sets for
// a service connection.
func (w *world) connection(scheme, secret string) values {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /oidctoken", func(out http.ResponseWriter, r *http.Request) {
		assert.Equal(w, "Bearer "+w.BuildService.Token, r.Header.Get("Authorization"))
		assert.Equal(w, "api-version=7.1&serviceConnectionId="+connectionID, r.URL.RawQuery)
		fmt.Fprintf(out, `{"oidcToken":%q}`, assertion)
	})
	routes.HandleFunc("POST /tenant/oauth2/v2.0/token", func(out http.ResponseWriter, r *http.Request) {
		assert.Equal(w, "client_credentials", r.PostFormValue("grant_type"))
		assert.Equal(w, "client", r.PostFormValue("client_id"))
		assert.Equal(w, "https://cognitiveservices.azure.com/.default", r.PostFormValue("scope"))
		out.Header().Set("Content-Type", "application/json")
		federated := r.PostFormValue("client_assertion") == assertion &&
			r.PostFormValue("client_assertion_type") == "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
		if given := r.PostFormValue("client_secret"); !federated && given != clientSecret {
			out.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(out, `{"error":"invalid_client","error_description":"AADSTS7000215: Invalid secret %s"}`, given)
			return
		}
		fmt.Fprintf(out, `{"token_type":"Bearer","access_token":%q,"expires_in":3599}`, w.model.Key)
	})
	authority := httptest.NewServer(routes)
	w.Cleanup(authority.Close)
	const parameter = "ENDPOINT_AUTH_PARAMETER_" + connectionID
	return values{
		"SYSTEM_OIDCREQUESTURI": authority.URL + "/oidctoken", "ENDPOINT_AUTH_SCHEME_" + connectionID: scheme,
		parameter + "_TENANTID": "tenant", parameter + "_SERVICEPRINCIPALID": "client",
		parameter + "_SERVICEPRINCIPALKEY":                            secret,
		"ENDPOINT_DATA_" + connectionID + "_ACTIVEDIRECTORYAUTHORITY": authority.URL + "/",
	}
}

func (w *world) connectedTask(name, scheme, secret string, inputs values) agent.Task {
	step := task(name, inputs, values{
		"aiProvider": "azure", "modelName": "ours", "azureApiEndpoint": w.model.URL, "azureServiceConnection": connectionID,
	})
	step.Env = w.connection(scheme, secret)
	return step
}

func TestServiceConnectionServesEditsAndReviews(t *testing.T) {
	t.Parallel()
	for scheme, secret := range (values{"WorkloadIdentityFederation": "", "ServicePrincipal": clientSecret}) {
		t.Run(scheme, func(t *testing.T) {
			w := newWorld(t)
			w.model.On("", model.Say(verdict{}.String()))
			review := w.connectedTask("prAiProvider", scheme, secret, values{"useAIGeneration": "true"})
			log := w.expect(agent.Succeeded, w.prBuild(), review).Log
			assert.NotEmpty(t, w.model.Turns())

			w.model.On("add it", model.Bash("env; echo made >made.txt"), model.Say("Added it."))
			w.ask("AI: add it")
			edit := w.connectedTask("ADOCodingAgent", scheme, secret, nil)
			edit.Env["RENAMED"] = secret
			log += w.expect(agent.Succeeded, w.prBuild(), edit).Log

			assert.Len(t, w.ourCommits("feature"), 1)
			shell := joined(w.model.ToolResults())
			assert.Contains(t, shell, "PATH=")
			for _, hidden := range []string{clientSecret, assertion, w.model.Key, "OIDCREQUESTURI"} {
				assert.NotContains(t, log+shell, hidden)
			}
		})
	}
}

func TestServiceConnectionThatCannotSignIn(t *testing.T) {
	w := newWorld(t)
	for _, c := range []struct{ scheme, secret, want string }{
		{"ServicePrincipal", "expired-0123456789", "AADSTS7000215"},
		{"ManagedServiceIdentity", "", "workload identity federation or a secret"},
	} {
		step := w.connectedTask("prAiProvider", c.scheme, c.secret, values{"useAIGeneration": "true"})
		told := w.expect(agent.SucceededWithIssues, w.prBuild(), step).Log + w.summary()
		assert.Contains(t, told, c.want)
		assert.NotContains(t, told, "expired-0123456789")
	}
}

func TestAzureCLILoginAtTheDesk(t *testing.T) {
	w := newWorld(t)
	tools := w.TempDir()
	az := func(script string) {
		w.check(os.WriteFile(filepath.Join(tools, "az"), []byte("#!/bin/sh\n"+script), 0o700))
	}
	desk := w.terminal("PATH="+tools+":"+os.Getenv("PATH"), "AZURE_OPENAI_ENDPOINT="+w.model.URL)
	adoagent := func(code int, command string) string {
		stdout, stderr := desk.exec(code, os.Getenv(binaryVariable),
			command, "--pr", w.pullRequestURL(), "--ai-provider", "azure", "--model-name", "ours")
		return stdout + stderr
	}

	az(`echo "ERROR: Please run 'az login' to setup account." >&2; exit 1`)
	assert.Regexp(t, "AZURE_DEVOPS_PAT.*setup account", adoagent(2, "review"))

	az(fmt.Sprintf(`case "$*" in
"account get-access-token --resource 499b84ac-1321-427f-aa17-267ca6975798 "*) token=%s;;
"account get-access-token --resource https://cognitiveservices.azure.com "*) token=%s;;
esac
echo "{\"accessToken\":\"$token\",\"expires_on\":$(($(date +%%s) + 3600))}"`, w.Contributor.Token, w.model.Key))
	w.model.On("", model.Say(verdict{}.String()))
	output := adoagent(0, "review")
	w.askFor("new.txt")
	output += adoagent(0, "run")
	assert.Len(t, w.ourCommits("feature"), 1)
	assert.NotContains(t, output, w.Contributor.Token)
	assert.NotContains(t, output, w.model.Key)
}
