package azdo

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"
	"golang.org/x/net/html"
)

// entity asks for the semicolon, so that the "&copy=1" of an address stays as it is.
var entity = regexp.MustCompile(`&#?\w+;`)

// LongField is a long-text field besides the description, the acceptance criteria and the repro steps.
type LongField struct {
	// Reference is like Custom.Requirement, and Name is what people see.
	Reference, Name string
	// Plain is set for a field that holds neither HTML nor Markdown.
	Plain bool
}

// LongFields lists the project's further long-text fields, by name.
func (c *Client) LongFields(ctx context.Context) ([]LongField, error) {
	all, err := c.boards().GetWorkItemFields(ctx, wit.GetWorkItemFieldsArgs{Project: &c.Project})
	var fields []LongField
	for _, field := range value(all) {
		reference, plain := value(field.ReferenceName), value(field.Type) == wit.FieldTypeValues.PlainText
		isLong := plain || value(field.Type) == wit.FieldTypeValues.Html
		// The system's own long fields are the description, the tags and the discussion.
		readAnyway := strings.HasPrefix(reference, "System.") || reference == fieldCriteria || reference == fieldReproSteps
		if isLong && !readAnyway {
			fields = append(fields, LongField{reference, value(field.Name), plain})
		}
	}
	slices.SortFunc(fields, func(a, b LongField) int { return strings.Compare(a.Name, b.Name) })
	return fields, c.explain(err, readWorkItems, "read the work item fields of %s", c.Project)
}

// storedText is a field or a comment as the service keeps it.
type storedText struct {
	text string
	// format is "html" or "markdown". Server names none, and neither does an item's history.
	format string
}

// markdown is the text that people see.
func (s storedText) markdown() string {
	isHTML := strings.EqualFold(s.format, "html") || s.format == "" && looksLikeHTML(s.text)
	// Programs put text without a tag into HTML fields, and its lines are worth keeping.
	if isHTML && strings.Contains(s.text, "<") {
		if text, err := fromHTML(s.text); err == nil {
			return tidy(text)
		}
	}
	// The service escapes <, >, & and " in Markdown too, even inside code.
	return tidy(entity.ReplaceAllStringFunc(s.text, html.UnescapeString))
}

func tidy(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\u00a0", " ")) }

// looksLikeHTML reports whether reading the text as HTML can lose nothing: every element is closed,
// unlike the <Order> of List<Order>, and the text outside the elements has no lines or code of its own.
// In doubt it says no, since a model can read a tag that was left in.
func looksLikeHTML(text string) bool {
	outermost, depth := "", 0
	for tokens := html.NewTokenizer(strings.NewReader(text)); ; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			// What is left over is a tag without an end, as in "a<b".
			return depth == 0 && len(tokens.Raw()) == 0
		}
		switch token := tokens.Token(); {
		case kind == html.TextToken:
			if depth == 0 && strings.TrimSpace(token.Data) != "" && strings.ContainsAny(token.Data, "\n`") {
				return false
			}
		case slices.Contains([]string{"br", "hr", "img"}, token.Data):
		case kind == html.SelfClosingTagToken && depth == 0:
			return false
		case kind == html.StartTagToken && (depth == 0 || token.Data == outermost):
			outermost, depth = token.Data, depth+1
		case kind == html.EndTagToken && depth > 0 && token.Data == outermost:
			depth--
		}
	}
}

func fromHTML(text string) (string, error) {
	convert := converter.NewConverter(converter.WithEscapeMode(converter.EscapeModeDisabled), converter.WithPlugins(
		base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	))
	// The converter turns < and > in prose into entities. These two steps around its own undo just that.
	convert.Register.TextTransformer(func(_ converter.Context, prose string) string {
		return strings.ReplaceAll(prose, "&", "&amp;")
	}, converter.PriorityEarly)
	convert.Register.TextTransformer(func(_ converter.Context, prose string) string {
		return html.UnescapeString(prose)
	}, converter.PriorityLate)
	return convert.ConvertString(text)
}
