package changeset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/git"
)

// templateOf reads through an empty store, from a remote whose other branch has a template too.
func templateOf(t *testing.T, files snapshot, target string) (string, error) {
	r := newTestRepo(t)
	r.commit(snapshot{"pull_request_template.md": "of another branch"})
	r.git("branch", "release/2/1")
	r.git("rm", "--quiet", "pull_request_template.md")
	for name := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
	}
	r.commit(files)
	store, err := git.NewStore(t.Context(), t.TempDir(), "", os.Environ(), git.Remote{URL: r.dir})
	require.NoError(t, err)
	defer store.Close()
	return PullRequestTemplate(t.Context(), store, target)
}

func TestTemplateIsPickedAsTheServiceDoes(t *testing.T) {
	const plain, branches = "pull_request_template.md", "pull_request_template/branches/"
	for name, c := range map[string]struct {
		files snapshot
		want  string
	}{
		"none":            {snapshot{"docs/a.md": "no", ".github/" + plain: "no", "pull_request_template/more.md": "no"}, ""},
		"first folder":    {snapshot{".azuredevops/" + plain: "yes", ".vsts/" + plain: "no", plain: "no"}, "yes"},
		"docs, then top":  {snapshot{"docs/pull_request_template.txt": "yes", plain: "no"}, "yes"},
		"any letter case": {snapshot{"Docs/PULL_REQUEST_TEMPLATE.MD": "yes"}, "yes"},
		"branch":          {snapshot{branches + "Release.txt": "yes", ".azuredevops/" + plain: "no"}, "yes"},
		"nearest branch":  {snapshot{branches + "release/2.md": "yes", branches + "release.md": "no"}, "yes"},
		"other branch":    {snapshot{branches + "rel.md": "no", plain: "yes"}, "yes"},
		"UTF-16":          {snapshot{plain: "\xff\xfe\xe4\x00\r\x00\n\x00b\x00"}, "ä\nb"},
		"UTF-8 with mark": {snapshot{plain: "\ufeffä\r\nb\r\n"}, "ä\nb"},
		"long":            {snapshot{plain: strings.Repeat("x", 20_000)}, strings.Repeat("x", 16_000) + "…"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := templateOf(t, c.files, "refs/heads/release/2/1")
			require.NoError(t, err)
			assert.Equal(t, c.want, got)
		})
	}
}

func TestTemplateInALegacyCodePageIsNamed(t *testing.T) {
	_, err := templateOf(t, snapshot{"pull_request_template.md": "Gr\xfc\xdfe"}, "")
	assert.ErrorContains(t, err, "pull_request_template.md: line 1 is not UTF-8")
}
