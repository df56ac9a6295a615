package azdo

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
)

const logsLocation = "35a80daf-7f30-45fc-86e8-6b813d9c90df"

// FailedStep is a task that failed, or a job that failed for a reason of its own, such as a lost agent.
type FailedStep struct {
	// Job is empty for what is no task.
	Job, Name string
	// Errors holds the first ten at most, since the agent reports no more.
	Errors []StepError
	// Log is zero for a step that has none.
	Log int
}

// StepError is an error that a step has reported. All but Message may be zero.
type StepError struct {
	Message, File string
	// Line is in File, and LogLine in the step's log.
	Line, LogLine int
}

type timelineRecord struct {
	ID, ParentID, Type, Name, Result string
	Order                            int
	Log                              struct{ ID int }
	Issues                           []struct {
		Type, Message string
		Data          struct{ SourcePath, LineNumber, LogFileLineNumber string }
	}
}

func (r timelineRecord) step() FailedStep {
	step := FailedStep{Name: r.Name, Log: r.Log.ID}
	for _, issue := range r.Issues {
		if issue.Type == "error" {
			line, _ := strconv.Atoi(issue.Data.LineNumber)
			logLine, _ := strconv.Atoi(issue.Data.LogFileLineNumber)
			step.Errors = append(step.Errors, StepError{issue.Message, issue.Data.SourcePath, line, logLine})
		}
	}
	return step
}

// FailedSteps lists what failed in a build, in the order of the steps. Those that were cancelled or were allowed to
// fail come last, and only if they report an error.
func (c *Client) FailedSteps(ctx context.Context, build int) ([]FailedStep, error) {
	timeline, err := getJSON[struct{ Records []timelineRecord }](ctx, c, resource{
		location: "8baac422-4c6e-4de5-8532-db96d92acffa", version: "7.1-preview.2",
		route: map[string]string{"buildId": strconv.Itoa(build)},
	})
	slices.SortStableFunc(timeline.Records, func(a, b timelineRecord) int { return a.Order - b.Order })
	names := map[string]string{}
	for _, record := range timeline.Records {
		names[record.ID] = record.Name
	}
	var failed, others []FailedStep
	for _, record := range timeline.Records {
		step, isTask := record.step(), record.Type == "Task"
		if isTask {
			step.Job = names[record.ParentID]
		}
		switch {
		case isTask && record.Result == "failed":
			failed = append(failed, step)
		case len(step.Errors) > 0 && record.Result != "succeeded":
			others = append(others, step)
		}
	}
	return append(failed, others...), c.explain(err, readBuilds, "read the steps of build %d", build)
}

// LogLengths maps the ids of a build's logs to their numbers of lines.
func (c *Client) LogLengths(ctx context.Context, build int) (map[int]int, error) {
	logs, err := getJSON[list[struct{ ID, LineCount int }]](ctx, c, resource{
		location: logsLocation, version: "7.1-preview.2", route: map[string]string{"buildId": strconv.Itoa(build)},
	})
	lengths := map[int]int{}
	for _, log := range logs.Value {
		lengths[log.ID] = log.LineCount
	}
	return lengths, c.explain(err, readBuilds, "list the logs of build %d", build)
}

// LogLines reads a log from its line first to its line last, counted from 1.
func (c *Client) LogLines(ctx context.Context, build, log, first, last int) ([]string, error) {
	lines, err := getJSON[list[string]](ctx, c, resource{
		location: logsLocation, version: "7.1-preview.2",
		route: map[string]string{"buildId": strconv.Itoa(build), "logId": strconv.Itoa(log)},
		query: url.Values{"startLine": {strconv.Itoa(first)}, "endLine": {strconv.Itoa(last)}},
	})
	return lines.Value, c.explain(err, readBuilds, "read log %d of build %d", log, build)
}

// FailedTest is a test result that a build has published.
type FailedTest struct{ Name, Message, StackTrace string }

// FailedTests lists up to limit of a build's failed tests, and counts them all.
func (c *Client) FailedTests(ctx context.Context, build, limit int) (tests []FailedTest, total int, err error) {
	// The service calls failed tests unanalyzed.
	runs, err := getJSON[list[struct{ ID, UnanalyzedTests int }]](ctx, c, resource{
		location: "cadb3810-d47d-4a3c-a234-fe5f3be50138", version: "7.1-preview.3",
		query: url.Values{"buildUri": {fmt.Sprint("vstfs:///Build/Build/", build)}, "includeRunDetails": {"true"}},
	})
	for _, run := range runs.Value {
		total += run.UnanalyzedTests
		if run.UnanalyzedTests > 0 && len(tests) < limit && err == nil {
			var more []FailedTest
			more, err = c.failedTestsOf(ctx, run.ID, limit-len(tests))
			tests = append(tests, more...)
		}
	}
	return tests, max(total, len(tests)), c.explain(err, readTests, "read the test results of build %d", build)
}

func (c *Client) failedTestsOf(ctx context.Context, run, limit int) (tests []FailedTest, err error) {
	type result struct{ AutomatedTestName, TestCaseTitle, ErrorMessage, StackTrace string }
	results, err := getJSON[list[result]](ctx, c, resource{
		location: "4637d869-3a76-4468-8057-0bb02aa385cf", version: "7.1-preview.6",
		route: map[string]string{"runId": strconv.Itoa(run)},
		query: url.Values{"outcomes": {"Failed"}, "$top": {strconv.Itoa(limit)}},
	})
	for _, r := range results.Value {
		tests = append(tests, FailedTest{cmp.Or(r.AutomatedTestName, r.TestCaseTitle), r.ErrorMessage, r.StackTrace})
	}
	return tests, err
}
