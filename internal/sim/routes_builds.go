package sim

import "net/http"

// The operations that tell how a pull request's builds went.
const (
	OpListEvaluations Op = "listEvaluations"
	OpGetTimeline     Op = "getTimeline"
	OpListLogs        Op = "listLogs"
	OpGetLog          Op = "getLog"
	OpListTestRuns    Op = "listTestRuns"
	OpListTestResults Op = "listTestResults"
)

func buildResources() []resource {
	const area, build = "{project}/_apis/{area}", "{project}/_apis/{area}/builds/{buildId}/{resource}"
	return []resource{
		{"c23ddff5-229c-4d04-a80b-0fdce9f360c8", "policy", "evaluations", area + "/{resource}", 1, true, []route{
			{http.MethodGet, true, OpListEvaluations, (*Server).listEvaluations, "artifactId $top $skip"},
		}},
		{"8baac422-4c6e-4de5-8532-db96d92acffa", "build", "Timeline", build + "/{timelineId}", 3, false, []route{
			{http.MethodGet, false, OpGetTimeline, onBuild(getTimeline), ""},
		}},
		{"35a80daf-7f30-45fc-86e8-6b813d9c90df", "build", "logs", build + "/{logId}", 2, false, []route{
			{http.MethodGet, false, OpListLogs, onBuild(listLogs), ""},
			{http.MethodGet, true, OpGetLog, onBuild(getLog), "startLine endLine"},
		}},
		{
			"cadb3810-d47d-4a3c-a234-fe5f3be50138", "Test", "Runs", "{project}/_apis/test/{resource}/{runId}", 3, false,
			[]route{
				{http.MethodGet, false, OpListTestRuns, (*Server).listTestRuns, "buildUri includeRunDetails $top $skip"},
			},
		},
		{
			"4637d869-3a76-4468-8057-0bb02aa385cf", "Test", "Results",
			"{project}/_apis/test/Runs/{runId}/{resource}/{testCaseResultId}", 6, false,
			[]route{
				{http.MethodGet, false, OpListTestResults, (*Server).listTestResults, "outcomes $top $skip"},
			},
		},
	}
}
