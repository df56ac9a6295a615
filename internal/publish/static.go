package publish

import (
	"context"
	"fmt"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

// PostStatic posts the pipeline's own text, whose mentions and links are meant. It reports whether it did; a step
// that is run again in the same build does not repeat itself.
func (p Publisher) PostStatic(ctx context.Context, posted Posted, settings config.Static, build string) (bool, error) {
	text := strings.TrimSpace(p.Secrets.Clean(settings.Comment))
	said := marker.Static{Reviewer: p.Reviewer.ID, Step: p.Reviewer.Step, Build: marker.Digest(build, text)}
	stamped := marker.Marker{Static: &said}.Stamp(text)
	if safetext.Truncate(stamped, azdo.MaxComment) != stamped {
		return false, fmt.Errorf("the comment is longer than the service's %d characters: shorten it", azdo.MaxComment)
	}
	var existing post
	for _, earlier := range posted.statics {
		if m := earlier.comment.Marker; settings.OnlyOnce || m != nil && m.Static.Build == said.Build {
			return false, nil
		}
		if settings.UpdatePrevious && (existing.thread.ID == 0 || earlier.thread.ID == existing.thread.ID) {
			existing = earlier
		}
	}
	return true, p.put(ctx, existing, azdo.NewThread{Text: stamped, Status: p.newStatus()})
}
