package changeset

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/config"
	"adoagent/internal/safetext"
)

// changeUnder changes app/a.go under these files. A content that starts with an arrow is a link.
func changeUnder(t *testing.T, files snapshot) *Change {
	r := newTestRepo(t)
	require.NoError(t, os.Mkdir(filepath.Join(r.dir, "app"), 0o700))
	for name, content := range files {
		name = filepath.Join(r.dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			require.NoError(t, os.Symlink(target, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
	return r.load(r.commit(nil), r.commit(snapshot{"app/a.go": "package a\n", "team.md": "The pull request's own."}))
}

func TestWhichRulesAreRead(t *testing.T) {
	chain := snapshot{"AGENTS.md": "@1.md"}
	for i := range 6 {
		chain[fmt.Sprint(i+1, ".md")] = fmt.Sprint("@", i+2, ".md")
	}
	for name, c := range map[string]struct {
		files         snapshot
		want, problem string
	}{
		"CLAUDE.md where there is no AGENTS.md": {
			files: snapshot{"AGENTS.md": "A", "CLAUDE.md": "B", "app/CLAUDE.md": "C", ".github/CLAUDE.md": "D"},
			want:  "From AGENTS.md:\nA\n\nFrom app/CLAUDE.md:\nC\n\n",
		},
		"links": {
			files: snapshot{"app/AGENTS.md": "-> ../docs/x.md", "docs": "-> real", "real/x.md": "-> ../team.md", "team.md": "T"},
			want:  "From app/AGENTS.md:\nT\n\n",
		},
		"a linked folder": {
			files: snapshot{".github/instructions": "-> ../r", "r/a.instructions.md": "---\napplyTo: '**'\n---\nR"},
			want:  "From .github/instructions/a.instructions.md, for **:\nR\n\n",
		},
		"imports": {
			files: snapshot{"CLAUDE.md": "See @team.md. Ask @ann, `@x.md`, @~/my.md", "team.md": "@CLAUDE.md", "x.md": "X"},
			want: "From CLAUDE.md:\nSee @team.md. Ask @ann, `@x.md`, @~/my.md\n\n" +
				"From team.md, which CLAUDE.md imports:\n@CLAUDE.md\n\n",
		},
		"an excluded target": {files: snapshot{"AGENTS.md": "-> private/a.md", "private/a.md": "P"}},
		"a broken link":      {files: snapshot{"AGENTS.md": "-> gone.md"}, problem: "it leads to gone.md"},
		"a link outside":     {files: snapshot{"AGENTS.md": "-> ../out.md"}, problem: "no such file"},
		"a circle":           {files: snapshot{"AGENTS.md": "-> b", "b": "-> AGENTS.md"}, problem: "in a circle"},
		"a linked secret":    {files: snapshot{"AGENTS.md": "-> .env", ".env": "KEY"}, problem: "credentials"},
		"an imported secret": {snapshot{"AGENTS.md": "@.env", ".env": "KEY"}, "From AGENTS.md:\n@.env\n\n", "credentials"},
		"a missing import":   {snapshot{"AGENTS.md": "@a.md"}, "From AGENTS.md:\n@a.md\n\n", "@a.md in AGENTS.md"},
	} {
		t.Run(name, func(t *testing.T) {
			rules, err := changeUnder(t, c.files).Rules(t.Context(), config.Review{Exclude: []string{"private"}})
			assert.Equal(t, c.want, rules)
			if c.problem == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.problem)
			}
		})
	}
	_, err := changeUnder(t, chain).Rules(t.Context(), config.Review{})
	assert.ErrorIs(t, err, errManyImports)
}

func TestTheBriefingAndTheExportFollowLinksToo(t *testing.T) {
	change := changeUnder(t, snapshot{
		"AGENTS.md": "Top", "app/CLAUDE.md": "-> ../r.md", "r.md": "@team.md", "team.md": "T",
	})
	rules, err := change.FolderRules(t.Context(), []FileDiff{{Path: "app/a.go"}}, config.Review{})
	require.NoError(t, err)
	assert.Equal(t, "From app/CLAUDE.md:\n@team.md\n\nFrom team.md, which r.md imports:\nT\n\n", rules)

	dir := t.TempDir()
	require.NoError(t, change.Export(t.Context(), dir, config.Review{RepositoryContext: true}, &safetext.Secrets{}))
	exported, err := os.ReadFile(filepath.Join(dir, "app", "CLAUDE.md"))
	require.NoError(t, err)
	assert.Equal(t, "`@team.md`", string(exported), "the pull request's team.md is no rule")
}
