package git

import (
	"context"
	"slices"
	"strings"
)

// GeneratedAttribute gives the value of linguist-generated, for those of the paths that a commit's
// .gitattributes files turn it on or off for.
func (s *Store) GeneratedAttribute(ctx context.Context, commit string, paths []string) (map[string]bool, error) {
	values := map[string]bool{}
	if len(paths) == 0 {
		return values, nil
	}
	// Nothing is checked out here, so a name that this system forbids, such as aux.md on Windows, does no harm.
	anyName := s.repo.with(Option{"core.protectNTFS", "false"}, Option{"core.protectHFS", "false"})
	if _, err := anyName.run(ctx, "read-tree", commit); err != nil {
		return nil, err
	}
	out, err := s.repo.output(ctx, call{
		args:  []string{"check-attr", "--cached", "-z", "--stdin", "linguist-generated"},
		input: strings.Join(paths, "\x00") + "\x00",
	})
	for record := range slices.Chunk(fields(out), 3) {
		switch record[len(record)-1] {
		case "set", "true":
			values[record[0]] = true
		case "unset", "false":
			values[record[0]] = false
		}
	}
	return values, err
}
