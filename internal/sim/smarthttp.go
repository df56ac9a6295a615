package sim

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func gitOp(c *call) Op {
	switch c.Method + " " + c.gitPath + " " + c.Query.Get("service") {
	case "GET info/refs git-upload-pack":
		return OpGitFetchRefs
	case "POST git-upload-pack ":
		return OpGitFetch
	case "GET info/refs git-receive-pack":
		return OpGitPushRefs
	case "POST git-receive-pack ":
		return OpGitPush
	}
	return ""
}

func (s *Server) serveGit(w http.ResponseWriter, r *http.Request, c *call) {
	f := s.checkScope(c)
	if f == nil && (c.Op == OpGitPushRefs || c.Op == OpGitPush) {
		f = c.who.need(Contribute)
	}
	switch {
	case f != nil:
		// Git shows a plain-text body as "remote:" lines.
		http.Error(w, f.message, f.status)
	case c.Op == OpGitPush:
		if err := s.receivePush(w, r, c); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	default:
		s.runBackend(w, r, c)
	}
}

func (s *Server) runBackend(w http.ResponseWriter, r *http.Request, c *call) {
	// CGI takes no chunked body, which git sends for large packs.
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = "/"+bareDirName+"/"+c.gitPath, ""
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(c.Body)), int64(len(c.Body)), nil
	backend := cgi.Handler{
		Path: s.gitPath, Args: []string{"http-backend"}, Dir: s.root, Stderr: io.Discard,
		Env: append(s.gitEnv(), "GIT_PROJECT_ROOT="+s.root, "GIT_HTTP_EXPORT_ALL=1", "GIT_PROTOCOL="+c.Header.Get("Git-Protocol")),
	}
	backend.ServeHTTP(w, r)
}

// heldWriter keeps a push's report back until the REST state shows the push.
type heldWriter struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (w *heldWriter) Write(data []byte) (int, error) { return w.body.Write(data) }

// receivePush checks the push itself, because a git hook cannot word the reason
// that the client prints beside "[remote rejected]".
func (s *Server) receivePush(w http.ResponseWriter, r *http.Request, c *call) error {
	push, err := parsePush(c)
	if err != nil {
		return err
	}
	s.refsMu.Lock()
	defer s.refsMu.Unlock()
	reasons := make([]string, len(push.updates))
	for i, update := range push.updates {
		if reasons[i], err = s.refusal(c.who, update, push.pack); err != nil {
			return err
		}
	}
	if cmp.Or(reasons...) != "" {
		push.refuse(w, reasons)
		return nil
	}
	held := &heldWriter{ResponseWriter: w}
	s.runBackend(held, r, c)
	if err := s.absorbPush(c.who.Identity); err != nil {
		return err
	}
	_, _ = held.body.WriteTo(w)
	return nil
}

// refusal returns why the service would refuse the update, or "".
func (s *Server) refusal(who account, update RefUpdate, pack []byte) (string, error) {
	s.mu.Lock()
	protected, current := s.protected[update.Name], cmp.Or(s.refs[update.Name], zeroID)
	s.mu.Unlock()
	var f *fault
	switch {
	case strings.HasPrefix(update.Name, "refs/pull/"):
		return "TF401026: The reference '" + update.Name + "' can only be updated by the system.", nil
	case protected:
		return "TF402455: Pushes to this branch are not permitted; you must use a pull request to update this branch.", nil
	case update.Old != current:
		return "TF401028: The reference '" + update.Name + "' has already been updated by another client, so you cannot update it. Please try again.", nil
	case update.Old == zeroID:
		if strings.HasPrefix(update.Name, branchRefs) {
			f = who.need(CreateBranch)
		}
	case update.New == zeroID:
		f = who.need(ForcePush)
	default:
		forward, err := s.isFastForward(update, pack)
		if err != nil {
			return "", err
		}
		if !forward {
			f = who.need(ForcePush)
		}
	}
	if f != nil {
		return f.message, nil
	}
	return s.policyRefusal(update, pack)
}

// gitWithPack runs a command that sees the objects of a push. It unpacks them aside, so that a refused
// push leaves none.
func (s *Server) gitWithPack(pack []byte, args ...string) (string, error) {
	aside, err := os.MkdirTemp(s.root, "incoming-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(aside) }()
	objects := filepath.Join(s.root, bareDirName, "objects")
	env := []string{"GIT_OBJECT_DIRECTORY=" + aside, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + objects}
	if _, err := s.git(pack, env, "unpack-objects", "-q"); err != nil {
		return "", err
	}
	return s.git(nil, env, args...)
}

func (s *Server) isFastForward(update RefUpdate, pack []byte) (bool, error) {
	_, err := s.gitWithPack(pack, "merge-base", "--is-ancestor", update.Old, update.New)
	if exit := new(exec.ExitError); errors.As(err, &exit) && exit.ExitCode() == 1 {
		return false, nil
	}
	return err == nil, err
}

type pushRequest struct {
	updates  []RefUpdate
	sideBand bool
	pack     []byte
}

func parsePush(c *call) (pushRequest, error) {
	push := pushRequest{pack: c.Body}
	if c.Header.Get("Content-Encoding") == "gzip" {
		unzipped, err := gzip.NewReader(bytes.NewReader(c.Body))
		if err == nil {
			push.pack, err = io.ReadAll(unzipped)
		}
		if err != nil {
			return push, fmt.Errorf("read a push: %w", err)
		}
	}
	for len(push.pack) >= 4 {
		size, err := strconv.ParseUint(string(push.pack[:4]), 16, 16)
		if err == nil && size == 0 {
			push.pack = push.pack[4:]
			return push, nil
		}
		if size < 4 || int(size) > len(push.pack) {
			break
		}
		command, capabilities, _ := strings.Cut(string(push.pack[4:size]), "\x00")
		push.pack = push.pack[size:]
		if f := strings.Fields(command); len(f) == 3 {
			push.updates = append(push.updates, RefUpdate{Old: f[0], New: f[1], Name: f[2]})
		}
		push.sideBand = push.sideBand || slices.Contains(strings.Fields(capabilities), "side-band-64k")
	}
	return push, errors.New("read a push: malformed command list")
}

func (p pushRequest) refuse(w http.ResponseWriter, reasons []string) {
	packet := func(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }
	lines := []string{packet("unpack ok\n")}
	for i, update := range p.updates {
		lines = append(lines, packet("ng "+update.Name+" "+cmp.Or(reasons[i], "another ref of this push was refused")+"\n"))
	}
	report := strings.Join(lines, "") + "0000"
	if p.sideBand {
		report = packet("\x01"+report) + "0000"
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = io.WriteString(w, report)
}
