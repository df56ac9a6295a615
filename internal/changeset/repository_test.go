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
	"adoagent/internal/diff"
	"adoagent/internal/safetext"
)

func TestFilesThatUsuallyHoldCredentials(t *testing.T) {
	for path, want := range map[string]bool{
		".env": false, "api/.env.production": false, "certs/site.PFX": false, "deploy/prod.tfvars": false,
		"config/secrets.yml": false, "NuGet.Config": false, "home/.aws/config": false,
		"src/secrets.go": true, "src/environment.ts": true, "src/key.cs": true,
	} {
		assert.Equal(t, want, mayRead(config.Review{}, path), path)
	}
}

func TestWordsOfAText(t *testing.T) {
	var words []string
	eachWord("Get-Widget(a_1, $b) -x [Zé]@", func(word string, _ int) { words = append(words, word) })
	assert.Equal(t, []string{"Get", "Widget", "a_1", "$b", "x", "Zé"}, words)
}

func TestOnlyWhatMayBeReadIsReadAndSearched(t *testing.T) {
	change := loadTwoCommits(t, snapshot{
		"cart.go": "a\n  total := 1\nb\n", "total.md": "c\n", ".env": "total=2\n", "go.sum": "total\n",
	}, snapshot{"new.go": "d\n"})
	repository, secrets := change.Repository(config.Review{}), &safetext.Secrets{}

	lines, total, err := repository.Read(t.Context(), Head, "cart.go", 3, 9)
	require.NoError(t, err)
	assert.Equal(t, 3, total)
	assert.Equal(t, []diff.Line{{Op: diff.Same, Old: 3, New: 3, Text: "b"}}, lines)
	_, _, err = repository.Read(t.Context(), Head, ".env", 1, 9)
	assert.ErrorIs(t, err, ErrNotReadable)

	found, err := repository.Search(t.Context(), Query{Pattern: "total", Limit: 9}, secrets)
	require.NoError(t, err)
	assert.False(t, found.Partial)
	assert.Equal(t, []string{"total.md"}, found.Paths)
	assert.Equal(t, []string{"cart.go:2"}, placesOf(found))
}

func placesOf(found Found) (places []string) {
	for _, file := range found.Files {
		for _, line := range file.Lines {
			places = append(places, fmt.Sprint(file.Path, ":", line.New))
		}
	}
	return places
}

func TestTheBaseAndFoldersKeepClosedFilesClosed(t *testing.T) {
	r := newTestRepo(t)
	require.NoError(t, os.Symlink(".env", filepath.Join(r.dir, "link")))
	base := r.commit(snapshot{
		"src/a.go": "old\n", "src/deep/b.go": "b\n", "src/.env": "c\n", "private/d": "d\n", "gone": "e\n",
		"hidden": countedLines("f", 9), "private/freed": countedLines("g", 9), "named": countedLines("h", 9),
	})
	change := r.load(base, r.commit(snapshot{
		"src/a.go": "new\n", "gone": "", "hidden": "", "private/hidden": countedLines("f", 9),
		"private/freed": "", "freed": countedLines("g", 9), "named": "", "renamed": countedLines("h", 9),
	}))
	repository := change.Repository(config.Review{Exclude: []string{"private/**"}})
	for name, want := range map[string]string{"src/a.go": "old", "gone": "e", "named": "h 1", "renamed": "h 1"} {
		lines, _, err := repository.Read(t.Context(), Base, name, 1, 1)
		require.NoError(t, err, name)
		assert.Equal(t, want, lines[0].Text)
	}
	for _, name := range []string{"src/.env", "private/d", "link", "hidden", "freed", "private/freed"} {
		_, _, err := repository.Read(t.Context(), Base, name, 1, 1)
		assert.ErrorIs(t, err, ErrNotReadable, name)
	}
	for folder, want := range map[string][]string{
		"": {"freed", "renamed", "src/"}, "src/": {"a.go", "deep/"}, "private": nil, "sr": nil,
	} {
		names, err := repository.List(t.Context(), Head, folder)
		require.NoError(t, err)
		assert.Equal(t, want, names, folder)
	}
}

func TestSearching(t *testing.T) {
	repository := loadTwoCommits(t, snapshot{
		"a.go": "x\nLoad(a[0])\ny\n", "lib/b.py": "load()\nsave()\n", "lib/key.py": "key = 'hunter2-hunter2'\n",
		"many": strings.Repeat("again\n", 20),
	}, nil).Repository(config.Review{})
	secrets := &safetext.Secrets{}
	secrets.Add("key", "hunter2-hunter2")
	search := func(pattern, path string) Found {
		found, err := repository.Search(t.Context(), Query{Pattern: pattern, Path: path, Limit: 30, Context: 1}, secrets)
		require.NoError(t, err)
		return found
	}
	for query, want := range map[[2]string][]string{
		{`(?i)^LOAD\(`}: {"a.go:2", "lib/b.py:1"}, {"load|save", "lib"}: {"lib/b.py:1", "lib/b.py:2"},
		{"oad", "*.{py,js}"}: {"lib/b.py:1"}, {"oad", "**/a.go"}: {"a.go:2"}, {"oad", "li"}: nil,
		{"Load("}: {"a.go:2"}, {"a[0]"}: {"a.go:2"}, {`^[xy]$`}: {"a.go:1", "a.go:3"}, {"hunter2"}: nil,
	} {
		assert.Equal(t, want, placesOf(search(query[0], query[1])), query)
	}
	assert.Equal(t, " 1| x\n 2| Load(a[0])\n 3| y\n", diff.Format(search("Load", "").Files[0].WithContext))
	assert.True(t, search("again", "").Partial)
	assert.Len(t, placesOf(search("again", "many")), 20)

	for _, form := range []string{`%s`, `%s|\*\*\*`, `'(%s|\*{3})`, `(?i)%s|[*]`, `key = '(%s|\W)`} {
		assert.Equal(t, search(fmt.Sprintf(form, "wrong"), ""), search(fmt.Sprintf(form, "hunter"), ""), form)
	}
	_, err := repository.Search(t.Context(), Query{Pattern: strings.Repeat(`\w{1000}`, 9), Limit: 1}, secrets)
	assert.ErrorContains(t, err, "too large")
}
