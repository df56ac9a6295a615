package git

import "context"

// DefaultTip is the commit that the remote's default branch points to now. It fetches nothing.
func (s *Store) DefaultTip(ctx context.Context) (string, error) { return s.repo.RemoteTip(ctx, "HEAD") }

// TopNames lists the files and folders at the top of a commit.
func (s *Store) TopNames(ctx context.Context, commit string) ([]string, error) {
	out, err := s.repo.run(ctx, "ls-tree", "-z", "--name-only", "--full-tree", commit)
	return fields(out), err
}
