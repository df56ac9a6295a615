package git

import (
	"context"
)

// Version is what git says of itself.
func (s *Store) Version(ctx context.Context) (string, error) { return s.repo.run(ctx, "version") }

// TryFetch asks the remote what a fetch would ask first.
func (s *Store) TryFetch(ctx context.Context) error {
	_, err := s.repo.read(ctx, "ls-remote", "--", s.repo.remote.URL, "HEAD")
	return err
}

// TryPush opens a push that has nothing to send.
func (s *Store) TryPush(ctx context.Context) error {
	_, err := s.repo.read(ctx, "push", "--dry-run", "--no-verify", "--no-signed",
		"--", s.repo.remote.URL, "refs/none/*:refs/none/*")
	return err
}
