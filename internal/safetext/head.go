package safetext

import "strings"

// Head keeps the first limit bytes of a text, and marks a cut.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
