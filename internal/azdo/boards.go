package azdo

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"
	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"

	"adoagent/internal/transport"
)

// The kinds of links that we read or write.
const (
	Hyperlink    = "Hyperlink"
	artifactLink = "ArtifactLink"
	AttachedFile = "AttachedFile"
)

// Link is a relation of a work item.
type Link struct{ Kind, URL, Name, Comment string }

// Tags are a work item's tags. Letter case does not count.
type Tags []string

func splitTags(field string) Tags {
	var tags Tags
	for tag := range strings.SplitSeq(field, ";") {
		if tag = strings.TrimSpace(tag); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}

// Has reports whether the tag is among them.
func (t Tags) Has(tag string) bool {
	return slices.ContainsFunc(t, func(own string) bool { return strings.EqualFold(own, tag) })
}

// State is a state of a work item type.
type State struct{ Name, Category string }

// WorkItemTypes maps the names of the project's types to their states.
func (c *Client) WorkItemTypes(ctx context.Context) (map[string][]State, error) {
	found, err := c.boards().GetWorkItemTypes(ctx, wit.GetWorkItemTypesArgs{Project: &c.Project})
	if err != nil {
		return nil, c.explain(err, readWorkItems, "read the work item types of %s", c.Project)
	}
	types := map[string][]State{}
	for _, kind := range *found {
		states := kind.States
		if states == nil { // An older Server leaves them out.
			args := wit.GetWorkItemTypeStatesArgs{Project: &c.Project, Type: kind.Name}
			if states, err = c.boards().GetWorkItemTypeStates(ctx, args); err != nil {
				return nil, c.explain(err, readWorkItems, "read the states of %s", value(kind.Name))
			}
		}
		for _, state := range *states {
			types[value(kind.Name)] = append(types[value(kind.Name)], State{value(state.Name), value(state.Category)})
		}
	}
	return types, nil
}

// Query lists the ids of the project's items that meet a WIQL condition, oldest first.
func (c *Client) Query(ctx context.Context, condition string) ([]int, error) {
	query := "SELECT [System.Id] FROM WorkItems WHERE [System.TeamProject] = @project AND (" + condition + ") " +
		"ORDER BY [System.CreatedDate], [System.Id]"
	// The service refuses a query with 20,000 results.
	found, err := c.boards().QueryByWiql(transport.Repeatable(ctx), wit.QueryByWiqlArgs{
		Project: &c.Project, Wiql: &wit.Wiql{Query: &query}, Top: new(19_999),
	})
	var ids []int
	for _, ref := range value(value(found).WorkItems) {
		ids = append(ids, value(ref.Id))
	}
	return ids, c.explain(err, readWorkItems, "query the work items of %s", c.Project)
}

// GetWorkItem reads one item.
func (c *Client) GetWorkItem(ctx context.Context, id int) (WorkItem, error) {
	item, err := c.sendItem(ctx, http.MethodGet, id, nil)
	return item, c.explain(err, readWorkItems, "read work item %d", id)
}

// ItemPatch is one save of a work item.
type ItemPatch struct {
	AddTags, RemoveTags Tags
	State               string
	// CommentHTML goes into the discussion with the same save, and so exactly once.
	CommentHTML string
	AddLinks    []Link
	// RemoveLinks holds positions in the item's links, in rising order.
	RemoveLinks []int
}

type relationValue struct {
	Rel        string `json:"rel"`
	URL        string `json:"url"`
	Attributes struct {
		Name    string `json:"name,omitempty"`
		Comment string `json:"comment,omitempty"`
	} `json:"attributes"`
}

func (p ItemPatch) document(item WorkItem) []webapi.JsonPatchOperation {
	ops := webapi.OperationValues
	document := []webapi.JsonPatchOperation{{Op: &ops.Test, Path: new("/rev"), Value: item.Rev}}
	if len(p.AddTags)+len(p.RemoveTags) > 0 {
		tags := slices.DeleteFunc(slices.Clone(item.Tags),
			func(tag string) bool { return p.RemoveTags.Has(tag) || p.AddTags.Has(tag) })
		op := &ops.Replace // Add merges, and so removes nothing.
		if len(item.Tags) == 0 {
			op = &ops.Add
		}
		document = append(document, webapi.JsonPatchOperation{
			Op: op, Path: new("/fields/System.Tags"), Value: strings.Join(append(tags, p.AddTags...), "; "),
		})
	}
	for _, field := range [][2]string{{"System.State", p.State}, {"System.History", p.CommentHTML}} {
		if field[1] != "" {
			document = append(document,
				webapi.JsonPatchOperation{Op: &ops.Add, Path: new("/fields/" + field[0]), Value: field[1]})
		}
	}
	for _, position := range slices.Backward(p.RemoveLinks) {
		document = append(document,
			webapi.JsonPatchOperation{Op: &ops.Remove, Path: new(fmt.Sprint("/relations/", position))})
	}
	for _, link := range p.AddLinks {
		relation := relationValue{Rel: link.Kind, URL: link.URL}
		relation.Attributes.Name, relation.Attributes.Comment = link.Name, link.Comment
		document = append(document, webapi.JsonPatchOperation{Op: &ops.Add, Path: new("/relations/-"), Value: relation})
	}
	return document
}

// UpdateWorkItem saves what decide makes of the item, provided that nobody has changed it since.
// Otherwise, and when the answer is lost, it reads the item and asks decide again, until that
// returns nil. The result is the item as last seen.
func (c *Client) UpdateWorkItem(
	ctx context.Context, item WorkItem, decide func(WorkItem) *ItemPatch,
) (WorkItem, error) {
	const attempts = 6
	var failure error
	for attempt := 0; ; attempt++ {
		patch := decide(item)
		if patch == nil {
			return item, nil
		} else if attempt == attempts {
			return item, failure
		}
		document, _ := json.Marshal(patch.document(item)) // It holds plain values.
		saved, err := c.sendItem(ctx, http.MethodPatch, item.ID, document)
		if err == nil {
			return saved, nil
		}
		failure = c.explain(err, writeWorkItems, "update work item %d", item.ID)
		if status := Status(err); status != http.StatusPreconditionFailed && status != http.StatusConflict &&
			(!IsOutage(err) || transport.Sleep(ctx, transport.Backoff(attempt)) != nil) {
			return item, failure
		}
		fresh, err := c.GetWorkItem(ctx, item.ID)
		if err != nil {
			return item, err
		}
		item = fresh
	}
}

// PullRequestLink is the link that ties a work item to a pull request.
func PullRequestLink(pr PullRequest) Link {
	return Link{
		Kind: artifactLink, Name: "Pull Request",
		URL: fmt.Sprintf("vstfs:///Git/PullRequestId/%s%%2F%s%%2F%d", pr.Repository.ProjectID, pr.Repository.ID, pr.ID),
	}
}
