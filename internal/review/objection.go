package review

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/diff"
	"adoagent/internal/finding"
	"adoagent/internal/llm"
	"adoagent/internal/marker"
	"adoagent/internal/safetext"
)

//go:embed prompts/objection.md
var objectionPrompt string

const objectionSchema = `{"type":"object","additionalProperties":false,` +
	`"required":["reply","withdraw","file","snippet"],"properties":{"reply":{"type":"string"},` +
	`"withdraw":{"type":"boolean"},"file":{"type":"string"},"snippet":{"type":"string"}}}`

var errNoEvidence = errors.New(`it withdraws the finding, but its "snippet" is not in its "file": ` +
	`copy whole lines of code that show the finding to be wrong, or let it stand`)

// Objection is a finding with what has been said in its thread.
type Objection struct {
	Finding finding.Tracked
	Thread  []Remark
}

// Remark is a comment below a finding. New is set if the reviewer has yet to see it.
type Remark struct {
	Speaker, Text string
	New           bool
}

// Response is what the reviewer makes of an objection.
type Response struct {
	// Reply is empty when the comments need none.
	Reply string
	// Withdraw is set when the model takes the finding back. That counts only with Evidence, which has been checked.
	Withdraw bool
	Evidence changeset.Cited
	Usage    llm.Usage
}

// Reconsider asks about the new comments below a finding.
func (r Reviewer) Reconsider(
	ctx context.Context, change *changeset.Change, brief Brief, o Objection,
) (Response, error) {
	client := &client{Reviewer: r}
	prompts := prompts{change: change, brief: brief, settings: r.Settings, budget: budgetOf(r.Settings)}
	tools := tools{secrets: r.Secrets, onProgress: r.OnProgress, promptSize: prompts.budget.total}
	if r.Settings.RepositoryContext {
		tools.repository = change.Repository(r.Settings)
	}
	request := tools.addTo(llm.Request{
		System: objectionPrompt + prompts.teamRules() + inLanguage(r.Settings),
		Prompt: prompts.intent() + prompts.objection(ctx, o),
		Schema: &llm.Schema{Name: "response", JSON: json.RawMessage(objectionSchema)},
	})
	answers := 0
	response, err := ask(ctx, client, request, func(text string) (Response, error) {
		answers++
		said, err := extract(text, readResponse)
		if err != nil || !said.Withdraw {
			return Response{Reply: said.Reply}, err
		}
		var found bool
		// The model gets one more try to cite the code. After that, the finding stands.
		if said.Evidence, found = change.FindEvidence(ctx, said.Evidence.Evidence, r.Settings); !found && answers == 1 {
			return said, errNoEvidence
		}
		return said, nil
	})
	response.Usage = client.usage
	return response, err
}

// objection shows a finding, its code as it is now, and its thread.
func (p prompts) objection(ctx context.Context, o Objection) string {
	const around = 40
	share, f := p.budget.total/5, o.Finding.Finding
	f.Place.Path, f.Place.Line = o.Finding.Now.Path, o.Finding.Now.Line
	text := fmt.Sprintf("%s:%d, %s: %s\n%s\n", oneLine(f.Place.Path), f.Place.Line, f.Severity, f.Title, f.Body)
	if o.Finding.Now.Changed && !p.settings.Excludes(f.Place.Path) {
		text += "Its code has changed since. It was:\n" + f.Place.Quote + "\n"
	}
	var thread strings.Builder
	for _, remark := range o.Thread {
		tag := "comment"
		if remark.New {
			tag += " NEW"
		}
		thread.WriteString(safetext.Tagged(tag, safetext.Head(remark.Speaker+": "+remark.Text, share/2)))
	}
	return safetext.Tagged("finding", safetext.Head(text, share)) +
		safetext.Tagged("code", safetext.Head(diff.Format(p.change.Code(ctx, f, around)), share)) +
		safetext.Tagged("thread", safetext.Tail(thread.String(), share))
}

func readResponse(raw json.RawMessage) (Response, error) {
	o, _ := readObject(raw)
	if o["reply"] == nil && o["withdraw"] == nil {
		return Response{}, errNoAnswer
	}
	response := Response{
		Reply:    safetext.Truncate(strings.TrimSpace(o.text("reply")), maxBody),
		Withdraw: strings.EqualFold(strings.Trim(string(o["withdraw"]), `"`), "true"),
	}
	response.Evidence.Evidence = marker.Evidence{Path: o.text("file", "path"), Quote: o.text("snippet")}
	return response, nil
}
