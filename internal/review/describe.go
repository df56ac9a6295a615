package review

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/llm"
	"adoagent/internal/safetext"
)

//go:embed prompts/describe.md
var describePrompt string

const descriptionSchema = `{"type":"object","additionalProperties":false,"required":["description"],` +
	`"properties":{"description":{"type":"string"}}}`

var htmlComment = regexp.MustCompile(`(?s)<!--.*?-->\n?`)

// Form is what a description must keep to.
type Form struct {
	// Template is the repository's, if it has one.
	Template string
	// Room is in UTF-16 units.
	Room int
}

// Describe has the model write a description of the change. It is asked once to shorten one that is too long, and
// the caller cuts what is still over.
func (r Reviewer) Describe(
	ctx context.Context, change *changeset.Change, brief Brief, form Form,
) (description string, used llm.Usage, err error) {
	const leastRoom = 4_000
	client := &client{Reviewer: r}
	prompts := prompts{change: change, brief: brief, settings: r.Settings, budget: budgetOf(r.Settings)}
	system := describePrompt + fmt.Sprintf("The description must have fewer than %d characters.\n", form.Room) +
		inLanguage(r.Settings)
	intent := prompts.intent()
	if form.Template != "" {
		intent += safetext.Tagged("template", safetext.Head(form.Template, prompts.budget.total/10))
	}
	answers := 0
	parse := func(text string) (string, error) {
		description, err := extract(text, readDescription)
		if answers++; err == nil && answers == 1 && safetext.Truncate(description, form.Room) != description {
			err = fmt.Errorf("its description is longer than %d characters", form.Room)
		}
		return description, err
	}
	for room := prompts.budget.total - len(system) - len(intent) - 100; ; {
		shown := prompts.overview(max(0, room))
		description, err = ask(ctx, client, llm.Request{
			System: system, Prompt: intent + safetext.Tagged("changed_files", shown),
			Schema: &llm.Schema{Name: "description", JSON: json.RawMessage(descriptionSchema)},
		}, parse)
		if room = len(shown) / 2; !errors.Is(err, llm.ErrOverflow) || room < leastRoom {
			return description, client.usage, err
		}
	}
}

// overview shows the whole change in a number of bytes. Where it does not fit, the longest files are cut first.
func (p prompts) overview(room int) string {
	var texts []string
	for _, file := range p.change.Files {
		if p.settings.Excludes(file.Path) {
			continue
		}
		text := piece{Part: changeset.Part{File: file}}.heading() + "\n"
		if !file.Skipped {
			text += diff.Format(file.Lines)
		}
		texts = append(texts, text)
	}
	share := fairShare(texts, room)
	for i, text := range texts {
		heading := strings.IndexByte(text, '\n')
		texts[i] = safetext.Head(strings.TrimSuffix(text, "\n"), max(share, heading))
	}
	return safetext.Head(strings.Join(texts, "\n"), room)
}

// fairShare is the greatest length to which texts can be cut, so that together they fit in a room.
func fairShare(texts []string, room int) int {
	const markOfCut = len("…\n")
	byLength := slices.SortedFunc(slices.Values(texts), func(a, b string) int { return len(a) - len(b) })
	left := room
	for i, text := range byLength {
		if share := left / (len(texts) - i); len(text) > share {
			return share - markOfCut
		}
		left -= len(text)
	}
	return room
}

// readDescription drops the hints that a model copied from the template, which would show once they are made harmless.
func readDescription(raw json.RawMessage) (string, error) {
	o, _ := readObject(raw)
	text := o.text("description")
	for _, at := range slices.Backward(htmlComment.FindAllStringIndex(safetext.WithoutCode(text), -1)) {
		text = text[:at[0]] + text[at[1]:]
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", errNoAnswer
	}
	return text, nil
}
