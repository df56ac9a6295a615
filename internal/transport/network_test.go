package transport

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAMissingCAFileIsNamedWhenTLSFails(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	missing := filepath.Join(t.TempDir(), "host-ca.pem")
	network, err := ReadNetwork(func(name string) string { return map[string]string{"AGENT_CAINFO": missing}[name] })
	require.NoError(t, err)
	require.Empty(t, network.GitOptions(server.URL))
	response, err := network.Client(Policy{Timeout: time.Minute, MaxBody: 1}).Get(server.URL)
	if err == nil {
		_ = response.Body.Close()
	}
	require.ErrorContains(t, err, missing+", which this job cannot see")
}
