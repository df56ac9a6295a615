package git

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"adoagent/internal/proc"
)

// Freeze returns an environment for repositories that are made after a model has run: in it, git
// sees the user's and the system's configuration as they are now.
func Freeze(ctx context.Context, env proc.Env) (proc.Env, error) {
	r, err := newRepo(os.TempDir(), env, Remote{})
	if err != nil {
		return nil, err
	}
	outside := *r
	outside.env = r.env.With("GIT_DIR", filepath.Join(r.program, "no-repository"))
	options, err := outside.inheritedOptions(ctx)
	return withOptions(r.env, options), err
}

// freezeConfiguration moves the user's and the system's configuration into our environment, where
// nothing that runs later can add a filter or a helper to it. The repository's own is guarded.
func (r *Repo) freezeConfiguration(ctx context.Context) error {
	options, err := r.inheritedOptions(ctx)
	if err != nil {
		return err
	}
	r.env = withOptions(r.env, append(options, r.ownOptions()...))
	out, err := r.run(ctx, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	r.gitDir, r.commonDir, _ = strings.Cut(out, "\n")
	return err
}

func (r *Repo) inheritedOptions(ctx context.Context) ([]Option, error) {
	out, err := r.run(ctx, "version")
	if err != nil {
		return nil, err
	}
	var major, minor int
	_, err = fmt.Sscanf(out, "git version %d.%d", &major, &minor)
	if err != nil || major < 2 || major == 2 && minor < 32 {
		return nil, fmt.Errorf("%s is too old: install git 2.32 or later", out)
	}
	entries, err := r.configuration(ctx)
	var options []Option
	for _, entry := range entries {
		overridden := slices.ContainsFunc(entries,
			func(other configEntry) bool { return other.local() && other.Name == entry.Name })
		// A second Authorization header would be refused.
		if !overridden && !strings.HasPrefix(entry.Name, "include") && !strings.HasSuffix(entry.Name, ".extraheader") {
			options = append(options, entry.Option)
		}
	}
	return options, err
}

// withOptions makes these the only options beside the repository's own.
func withOptions(env proc.Env, options []Option) proc.Env {
	return setOptions(env.With("GIT_CONFIG_GLOBAL", "/dev/null").With("GIT_CONFIG_NOSYSTEM", "1"), 0, options)
}

// setOptions keeps the first few options of the environment, and puts these after them.
func setOptions(env proc.Env, keep int, options []Option) proc.Env {
	for i, option := range options {
		number := strconv.Itoa(keep + i)
		env = env.With("GIT_CONFIG_KEY_"+number, option.Name).With("GIT_CONFIG_VALUE_"+number, option.Value)
	}
	return env.With("GIT_CONFIG_COUNT", strconv.Itoa(keep+len(options)))
}

// with is the same repository under further options.
func (r *Repo) with(options ...Option) Repo {
	changed := *r
	count, _ := strconv.Atoi(r.env.Get("GIT_CONFIG_COUNT")) // Open has set it.
	changed.env = setOptions(r.env, count, options)
	return changed
}

func (r *Repo) ownOptions() []Option {
	options := []Option{
		// Nobody can make a folder below a file.
		{"core.hooksPath", filepath.Join(r.program, "no-hooks")},
		{"core.fsmonitor", "false"}, {"core.longpaths", "true"}, {"core.safecrlf", "false"}, {"credential.helper", ""},
		{"submodule.recurse", "false"}, {"gc.auto", "0"}, {"maintenance.auto", "false"}, {"rerere.enabled", "false"},
		{"log.showSignature", "false"}, {"i18n.commitEncoding", "UTF-8"}, {"i18n.logOutputEncoding", "UTF-8"},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "300"},
	}
	return append(options, r.remote.Options...)
}

// signedIn is the environment with the remote's present token. A checkout may need that too, for Git LFS.
func (r *Repo) signedIn(ctx context.Context) (proc.Env, error) {
	address, err := url.Parse(r.remote.URL)
	if err != nil || r.remote.Authorization == nil || r.gitDir == "" {
		return r.env, nil
	}
	authorization, err := r.remote.Authorization(ctx)
	if err != nil {
		return r.env, err
	}
	header := Option{"http." + address.Scheme + "://" + address.Host + "/.extraheader", "Authorization: " + authorization}
	return r.with(header).env, nil
}

type configEntry struct {
	Option
	scope string
}

func (e configEntry) local() bool { return e.scope == "local" || e.scope == "worktree" }

func (r *Repo) configuration(ctx context.Context, source ...string) ([]configEntry, error) {
	out, err := r.run(ctx, append([]string{"config", "--list", "-z", "--show-scope"}, source...)...)
	var entries []configEntry
	for record := range slices.Chunk(fields(out), 2) {
		name, value, hasValue := strings.Cut(record[len(record)-1], "\n")
		if !hasValue {
			value = "true"
		}
		entries = append(entries, configEntry{Option{name, value}, record[0]})
	}
	return entries, err
}
