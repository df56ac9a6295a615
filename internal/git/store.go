package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"adoagent/internal/proc"
)

// ErrTooLarge means that a blob passed the caller's limit.
var ErrTooLarge = errors.New("too large")

// Store is a temporary repository for reading commits. It shares the objects of a checkout, and
// changes nothing there. It is safe for concurrent reading.
type Store struct {
	repo *Repo
	// gitDirs are the store's own folder and the checkout's.
	gitDirs []string

	mu       sync.Mutex
	storages []*filesystem.Storage
}

// NewStore makes a store under tempDir. The checkout may be empty, or hold no repository.
func NewStore(ctx context.Context, tempDir, checkout string, env proc.Env, remote Remote) (*Store, error) {
	dir, err := os.MkdirTemp(tempDir, "adoagent-store-")
	if err != nil {
		return nil, fmt.Errorf("make a temporary repository: %w", err)
	}
	repo, err := Init(ctx, dir, env, remote)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	s := &Store{repo: repo, gitDirs: []string{repo.gitDir}}
	if source, err := Open(ctx, checkout, env, Remote{}); err == nil {
		if err := repo.ShareObjectsOf(ctx, source); err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.gitDirs = append(s.gitDirs, source.commonDir)
	}
	return s, nil
}

// Close deletes the store.
func (s *Store) Close() error {
	s.closeStorages()
	return os.RemoveAll(s.repo.Dir)
}

func (s *Store) closeStorages() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, storage := range s.storages {
		_ = storage.Close() // Nothing was written, so nothing can be lost.
	}
	s.storages = nil
}

// Need fetches those of the commits that are not here, without their history.
func (s *Store) Need(ctx context.Context, commits ...string) error {
	input := strings.Join(commits, "\n") + "\n"
	out, err := s.repo.output(ctx, call{args: []string{"cat-file", "--batch-check"}, input: input})
	var missing []string
	for line := range strings.Lines(out) {
		commit, isMissing := strings.CutSuffix(strings.TrimSpace(line), " missing")
		if isMissing && !slices.Contains(missing, commit) {
			missing = append(missing, commit)
		}
	}
	if err != nil || len(missing) == 0 {
		return err
	}
	defer s.closeStorages() // They do not see new packs.
	return s.repo.fetch(ctx, 1, missing...)
}

// Blob reads a file's content by its id.
func (s *Store) Blob(ctx context.Context, id string, limit int) ([]byte, error) {
	content, err := s.readBlob(plumbing.NewHash(id), limit)
	if err == nil || errors.Is(err, ErrTooLarge) {
		return content, err
	}
	// go-git does not know every way in which git stores an object.
	size, err := s.repo.run(ctx, "cat-file", "-s", id)
	if n, _ := strconv.Atoi(size); err != nil || n > limit {
		return nil, cmp.Or(err, ErrTooLarge)
	}
	var out strings.Builder
	err = s.repo.stream(ctx, call{args: []string{"cat-file", "blob", id}}, &out)
	return []byte(out.String()), err
}

func (s *Store) readBlob(hash plumbing.Hash, limit int) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.storages == nil {
		for _, dir := range slices.Backward(s.gitDirs) {
			options := filesystem.Options{KeepDescriptors: true, ExclusiveAccess: true, LargeObjectThreshold: 1 << 20}
			objects := cache.NewObjectLRU(8 * cache.MiByte)
			s.storages = append(s.storages, filesystem.NewStorageWithOptions(osfs.New(dir), objects, options))
		}
	}
	for _, storage := range s.storages {
		// EncodedObjectSize would leave a file open, which Windows then cannot delete. A large object is not read here.
		object, err := storage.EncodedObject(plumbing.BlobObject, hash)
		if err != nil {
			continue
		} else if object.Size() > int64(limit) {
			return nil, ErrTooLarge
		}
		reader, err := object.Reader()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(reader)
		return content, errors.Join(err, reader.Close())
	}
	return nil, plumbing.ErrObjectNotFound
}
