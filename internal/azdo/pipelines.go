package azdo

import (
	"context"
	"fmt"
	"strconv"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/build"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/pipelines"
)

const itemParameter = "workItemId"

// QueueRun starts a pipeline for a work item, and returns the run's id.
func (c *Client) QueueRun(ctx context.Context, pipeline, item int) (int, error) {
	client := pipelines.ClientImpl{Client: c.sdk}
	return createOnce(ctx, func() (int, error) {
		run, err := client.RunPipeline(ctx, pipelines.RunPipelineArgs{
			Project:    &c.Project,
			PipelineId: &pipeline,
			RunParameters: &pipelines.RunPipelineParameters{
				TemplateParameters: &map[string]string{itemParameter: strconv.Itoa(item)},
			},
		})
		err = c.explain(err, queueBuilds, "queue pipeline %d with the parameter %s", pipeline, itemParameter)
		return value(value(run).Id), err
	}, func() (int, bool, error) {
		runs, err := client.ListRuns(ctx, pipelines.ListRunsArgs{Project: &c.Project, PipelineId: &pipeline})
		for _, run := range value(runs) {
			if value(run.State) == pipelines.RunStateValues.Completed {
				continue
			}
			if run.TemplateParameters == nil { // The list may leave them out.
				whole, err := client.GetRun(ctx, pipelines.GetRunArgs{Project: &c.Project, PipelineId: &pipeline, RunId: run.Id})
				if err != nil {
					return 0, false, err
				}
				run = *whole
			}
			if fmt.Sprint(value(run.TemplateParameters)[itemParameter]) == strconv.Itoa(item) {
				return value(run.Id), true, nil
			}
		}
		return 0, false, err
	})
}

// RunResult is empty while a run waits or runs.
func (c *Client) RunResult(ctx context.Context, id int) (string, error) {
	found, err := (&build.ClientImpl{Client: c.sdk}).GetBuild(ctx, build.GetBuildArgs{Project: &c.Project, BuildId: &id})
	if err != nil || value(found.Status) != build.BuildStatusValues.Completed {
		return "", c.explain(err, queueBuilds, "read run %d", id)
	}
	return string(value(found.Result)), nil
}
