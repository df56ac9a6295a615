package sim

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

const allowedElements = " a b blockquote br caption code col colgroup dd del div dl dt em font h1 h2 h3 h4 h5 h6 " +
	"hr i img ins li ol p pre s span strike strong sub sup table tbody td tfoot th thead tr u ul "

// sanitizeHTML drops comments, scripts and unknown elements. The service's
// rules are undocumented: its users report that comments go, while style and
// data attributes stay. The rest is what any sanitiser does.
func sanitizeHTML(text string) string {
	var out strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(text))
	for hidden := false; tokens.Next() != html.ErrorToken; {
		raw := string(tokens.Raw()) // Token unescapes the same bytes in place.
		token := tokens.Token()
		switch token.Type {
		case html.TextToken:
			if !hidden {
				out.WriteString(strings.ReplaceAll(raw, "<", "&lt;"))
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			hidden = token.Type == html.StartTagToken && (token.Data == "script" || token.Data == "style")
			if strings.Contains(allowedElements, " "+token.Data+" ") {
				token.Attr = slices.DeleteFunc(token.Attr, runsScript)
				out.WriteString(token.String())
			}
		default:
		}
	}
	return out.String()
}

func runsScript(a html.Attribute) bool {
	return strings.HasPrefix(a.Key, "on") || strings.HasPrefix(strings.ToLower(strings.TrimSpace(a.Val)), "javascript:")
}

// sanitizeMarkdown drops HTML comments, which are reported lost here too.
func sanitizeMarkdown(text string) string {
	return regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(text, "")
}
