package azdo

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/pipelines"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/security"
	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"
)

// The security namespaces.
const (
	gitNamespace     = "2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87"
	areaNamespace    = "83e28ad4-2d72-4ceb-97b0-c7726d5502c3"
	taggingNamespace = "bb50f182-8e5e-40b8-bc21-e8752a1e7ae2"
	buildNamespace   = "33344d9c-fc72-4d6f-aba5-fa317101a7e9"
)

// Permission is an action on one object.
type Permission struct {
	// Name is as the web pages have it, and Page is where it is granted.
	Name, Page       string
	namespace, token string
	bit              int
	// pipeline, if set, is the object. Its folder and id are still to be added to the token.
	pipeline int
}

func (r Repository) permission(name string, bit int) Permission {
	return Permission{
		name, "Project settings > Repositories > " + r.Name + " > Security", gitNamespace,
		"repoV2/" + r.ProjectID + "/" + r.ID, bit, 0,
	}
}

// Contribute is the permission to push.
func (r Repository) Contribute() Permission { return r.permission("Contribute", 4) }

// CreateBranch is the permission to push a new branch.
func (r Repository) CreateBranch() Permission { return r.permission("Create branch", 16) }

// ContributeToPullRequests is the permission to comment, and to open pull requests.
func (r Repository) ContributeToPullRequests() Permission {
	return r.permission("Contribute to pull requests", 16384)
}

// CreateTags is the permission to be the first in the project to use a work item tag.
func (r Repository) CreateTags() Permission {
	return Permission{"Create tag definition", "Project settings > Permissions", taggingNamespace, "/" + r.ProjectID, 2, 0}
}

// QueueBuilds is the permission to start one of the project's pipelines.
func (r Repository) QueueBuilds(pipeline int) Permission {
	return Permission{"Queue builds", "the pipeline's Manage security", buildNamespace, r.ProjectID, 128, pipeline}
}

// AreaPermissions are those to view and to edit the work items of an area, or of the project's root.
func (c *Client) AreaPermissions(ctx context.Context, area string) ([]Permission, error) {
	names := strings.FieldsFunc(area, func(r rune) bool { return r == '\\' || r == '/' })
	names = names[min(1, len(names)):] // The first is the project.
	node, err := c.boards().GetClassificationNode(ctx, wit.GetClassificationNodeArgs{
		Project: &c.Project, StructureGroup: &wit.TreeStructureGroupValues.Areas, Depth: new(len(names)),
	})
	if err != nil {
		return nil, c.explain(err, readWorkItems, "read the areas of %s", c.Project)
	}
	const prefix = "vstfs:///Classification/Node/"
	token := prefix + value(node.Identifier).String()
	for _, name := range names {
		children := value(node.Children)
		at := slices.IndexFunc(children,
			func(child wit.WorkItemClassificationNode) bool { return strings.EqualFold(value(child.Name), name) })
		if at < 0 {
			return nil, fmt.Errorf("there is no area %s: check areaPath, which starts with the project's name", area)
		}
		node = &children[at]
		token += ":" + prefix + value(node.Identifier).String()
	}
	page := "Project settings > Project configuration > Areas > " + value(node.Name) + " > Security"
	return []Permission{
		{"View work items in this node", page, areaNamespace, token, 16, 0},
		{"Edit work items in this node", page, areaNamespace, token, 32, 0},
	}, nil
}

// Has evaluates a permission for the identity behind the credential. A token's scopes do not enter into it.
func (c *Client) Has(ctx context.Context, p Permission) (bool, error) {
	if p.pipeline != 0 {
		found, err := (&pipelines.ClientImpl{Client: c.sdk}).GetPipeline(ctx, pipelines.GetPipelineArgs{
			Project: &c.Project, PipelineId: &p.pipeline,
		})
		if err != nil {
			return false, c.explain(err, queueBuilds, "read pipeline %d", p.pipeline)
		}
		p.token = path.Join(p.token, strings.ReplaceAll(value(found.Folder), `\`, "/"), strconv.Itoa(p.pipeline))
	}
	granted, err := (&security.ClientImpl{Client: c.sdk}).HasPermissions(ctx, security.HasPermissionsArgs{
		SecurityNamespaceId: new(uuid.MustParse(p.namespace)), Permissions: &p.bit, Tokens: &p.token,
	})
	if err != nil {
		return false, fmt.Errorf("ask the permissions API: %w", err)
	}
	return slices.Contains(*granted, true), nil
}
