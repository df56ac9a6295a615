package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const (
	zeroID      = "0000000000000000000000000000000000000000"
	branchRefs  = "refs/heads/"
	bareDirName = "repository.git"
)

// gitConfig turns off housekeeping, which costs time and which readRefs could not follow. The commits of
// fast-import stay packed, since unpacking them takes a further process.
const gitConfig = `[uploadpack]
allowFilter
allowAnySHA1InWant
[receive]
autogc = false
[fastimport]
unpackLimit = 0
[pack]
threads = 1
[core]
fsync = none
`

// Change is a commit to make and push.
type Change struct {
	Branch      string // created without a parent if it is missing
	Message     string
	Files       map[string]string // path to content
	Executables map[string]string // path to content
	Symlinks    map[string]string // path to target
	Delete      []string
}

// Commit is an entry of a log.
type Commit struct {
	ID                            string
	Parents                       []string
	AuthorName, AuthorEmail       string
	CommitterName, CommitterEmail string
	Date                          time.Time
	Message                       string
	Files                         []string // what it changed; empty for a merge
}

// Subject is the first line of the message.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

func (s *Server) gitEnv() []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.root, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}
}

func (s *Server) git(stdin []byte, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(s.life, s.gitPath, "--git-dir", filepath.Join(s.root, bareDirName))
	cmd.Args = append(cmd.Args, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = s.root, append(s.gitEnv(), env...), bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return string(out), fmt.Errorf("simulator: git %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), nil
}

// Git runs a command that only reads, in the server's bare repository.
func (s *Server) Git(args ...string) (string, error) { return s.git(nil, nil, args...) }

func (s *Server) initRepository() error {
	if err := os.WriteFile(filepath.Join(s.root, ".gitconfig"), []byte(gitConfig), 0o600); err != nil {
		return err
	}
	_, err := s.Git("init", "--quiet", "--bare", "--template=", "--initial-branch=main")
	return err
}

// readRefs reads the refs from their files, which is much quicker than starting git. Nothing packs them.
func (s *Server) readRefs() (map[string]string, error) {
	bare, refs := os.DirFS(filepath.Join(s.root, bareDirName)), map[string]string{}
	err := fs.WalkDir(bare, "refs", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		id, err := fs.ReadFile(bare, name)
		refs[name] = strings.TrimSpace(string(id))
		return err
	})
	return refs, err
}

// fullRef takes a name without "refs/" for a branch.
func fullRef(name string) string {
	if strings.HasPrefix(name, "refs/") {
		return name
	}
	return branchRefs + name
}

// Tip returns the commit of a branch or a full ref, or "" if there is none.
func (s *Server) Tip(ref string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refs[fullRef(ref)]
}

// Protect gives a branch a required policy, which refuses pushes over HTTP.
func (s *Server) Protect(branch string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.protected[fullRef(branch)] = true
}

// Commit pushes one commit as someone, and returns its id.
func (s *Server) Commit(who Identity, change Change) (string, error) {
	s.refsMu.Lock()
	defer s.refsMu.Unlock()
	ref := fullRef(cmp.Or(change.Branch, "main"))
	message := cmp.Or(change.Message, "Update files") + "\n"
	var script bytes.Buffer
	fmt.Fprintf(&script, "commit %s\ncommitter %s <%s> now\ndata %d\n%s", ref, who.DisplayName, who.UniqueName,
		len(message), message)
	if parent := s.Tip(ref); parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, path := range change.Delete {
		fmt.Fprintf(&script, "D \"%s\"\n", quote(path))
	}
	for mode, files := range map[string]map[string]string{
		"100644": change.Files, "100755": change.Executables, "120000": change.Symlinks,
	} {
		for path, content := range files {
			fmt.Fprintf(&script, "M %s inline \"%s\"\ndata %d\n%s\n", mode, quote(path), len(content), content)
		}
	}
	// Otherwise glibc hands zlib's buffers back to the system after every file.
	env := []string{"MALLOC_TRIM_THRESHOLD_=100000000"}
	if _, err := s.git(script.Bytes(), env, "fast-import", "--quiet", "--date-format=now"); err != nil {
		return "", err
	}
	err := s.absorbPush(who)
	return s.Tip(ref), err
}

// Merge pushes a commit that merges a branch into another.
func (s *Server) Merge(who Identity, from, into string) error {
	s.refsMu.Lock()
	defer s.refsMu.Unlock()
	id, err := s.mergeCommit(who, "Merge "+from+" into "+into, fullRef(into), fullRef(from))
	if err != nil {
		return err
	}
	if id == "" {
		return fmt.Errorf("simulator: merge %s into %s: they conflict", from, into)
	}
	if _, err := s.Git("update-ref", fullRef(into), id); err != nil {
		return err
	}
	return s.absorbPush(who)
}

// CreateBranch pushes a new branch at a revision.
func (s *Server) CreateBranch(who Identity, name, from string) error {
	return s.pushRef(who, fullRef(name), from, zeroID)
}

// CreateTag pushes a lightweight tag at a revision.
func (s *Server) CreateTag(who Identity, name, from string) error {
	return s.pushRef(who, "refs/tags/"+name, from, zeroID)
}

// ResetBranch force-pushes a branch to a revision.
func (s *Server) ResetBranch(who Identity, name, to string) error {
	return s.pushRef(who, fullRef(name), to)
}

// DeleteBranch pushes the deletion of a branch.
func (s *Server) DeleteBranch(who Identity, name string) error {
	return s.pushRef(who, "-d", fullRef(name))
}

func (s *Server) pushRef(who Identity, args ...string) error {
	s.refsMu.Lock()
	defer s.refsMu.Unlock()
	if _, err := s.Git(append([]string{"update-ref"}, args...)...); err != nil {
		return err
	}
	return s.absorbPush(who)
}

// File returns a file's content at a revision.
func (s *Server) File(revision, path string) (string, error) {
	return s.Git("cat-file", "blob", revision+":"+path)
}

// Log lists a revision or a range such as "main..feature", newest first.
func (s *Server) Log(revisions string) ([]Commit, error) { return s.log(revisions) }

func (s *Server) log(args ...string) ([]Commit, error) {
	const format = "--format=%x00%x00%x00%H%x00%P %x00%an%x00%ae %x00%cn%x00%ce %x00%cI%x00%B "
	out, err := s.Git(append(append([]string{"log", "-z", "--name-only", "--no-renames", format}, args...), "--")...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	// Optional fields are padded, so three NULs in a row only ever part records.
	for _, record := range strings.Split(out, "\x00\x00\x00")[1:] {
		f := strings.Split(strings.Trim(record, "\x00"), "\x00")
		date, err := time.Parse(time.RFC3339, f[6])
		if err != nil {
			return nil, fmt.Errorf("simulator: read the date of commit %s: %w", f[0], err)
		}
		commit := Commit{
			ID: f[0], Parents: strings.Fields(f[1]), Date: date.UTC(), Message: strings.TrimSpace(f[7]),
			AuthorName: f[2], AuthorEmail: strings.TrimSpace(f[3]),
			CommitterName: f[4], CommitterEmail: strings.TrimSpace(f[5]),
		}
		for _, path := range f[8:] {
			commit.Files = append(commit.Files, strings.TrimPrefix(path, "\n"))
		}
		commits = append(commits, commit)
	}
	return commits, nil
}

type projectJSON struct {
	ID             string `json:"id"`
	Name           string `json:"name"`
	State          string `json:"state"`
	Visibility     string `json:"visibility"`
	LastUpdateTime string `json:"lastUpdateTime"`
}

type repositoryJSON struct {
	ID            string      `json:"id"`
	Name          string      `json:"name"`
	URL           string      `json:"url"`
	Project       projectJSON `json:"project"`
	DefaultBranch string      `json:"defaultBranch,omitempty"`
	RemoteURL     string      `json:"remoteUrl,omitempty"`
	WebURL        string      `json:"webUrl,omitempty"`
}

// repositoryJSON is brief in lists: no addresses, and a date without a zone.
func (s *Server) repositoryJSON(brief bool) repositoryJSON {
	r := repositoryJSON{
		ID: RepositoryID, Name: s.opts.Repository, URL: s.repositoryAPI(),
		Project: projectJSON{ProjectID, s.opts.Project, "unchanged", "unchanged", "0001-01-01T00:00:00"},
	}
	if !brief {
		r.Project = projectJSON{ProjectID, s.opts.Project, "wellFormed", "private", "2025-01-01T00:00:00Z"}
		r.RemoteURL, r.WebURL = s.RepositoryURL(), s.RepositoryURL()
	}
	return r
}

func (s *Server) getRepository(*call) (any, *fault) {
	r := s.repositoryJSON(false)
	if s.Tip("main") != "" {
		r.DefaultBranch = fullRef("main")
	}
	return r, nil
}

type signatureJSON struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	Date  time.Time `json:"date"`
}

type commitJSON struct {
	CommitID  string        `json:"commitId"`
	Author    signatureJSON `json:"author,omitzero"`
	Committer signatureJSON `json:"committer,omitzero"`
	Comment   string        `json:"comment,omitempty"`
	Parents   []string      `json:"parents,omitempty"`
	URL       string        `json:"url"`
	RemoteURL string        `json:"remoteUrl,omitempty"`
}

func (s *Server) commitRefJSON(id string) *commitJSON {
	if id == "" {
		return nil
	}
	return &commitJSON{CommitID: id, URL: s.repositoryAPI() + "/commits/" + id}
}

func (s *Server) getCommit(c *call) (any, *fault) {
	id := c.values["commitId"]
	if !regexp.MustCompile(`^[0-9a-fA-F]{40}$`).MatchString(id) {
		return nil, invalidf("An object ID must be 40 characters long and only have hex digits. Passed in object ID: %s.", id)
	}
	found, err := s.log("-1", id+"^{commit}")
	if err != nil {
		return nil, failf(http.StatusNotFound, "GitUnresolvableToCommitException",
			"TF401175: The version descriptor <Commit: %s> could not be resolved to a version in the repository %s", id,
			s.opts.Repository)
	}
	commit := found[0]
	answer := s.commitRefJSON(commit.ID)
	answer.Author = signatureJSON{commit.AuthorName, commit.AuthorEmail, commit.Date}
	answer.Committer = signatureJSON{commit.CommitterName, commit.CommitterEmail, commit.Date}
	answer.Comment, answer.Parents = commit.Message, commit.Parents
	answer.RemoteURL = s.RepositoryURL() + "/commit/" + commit.ID
	return answer, nil
}
