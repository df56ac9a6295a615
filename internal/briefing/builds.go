package briefing

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"adoagent/internal/azdo"
	"adoagent/internal/parallel"
	"adoagent/internal/safetext"
)

// The limits on failed builds. The last three are for each build.
const (
	maxBuilds = 5
	maxSteps  = 20
	maxLogs   = 5
	maxTests  = 50
	// maxMessage is in bytes, for an error or a stack trace.
	maxMessage = 3_000
)

// failedBuilds reads the builds that failed on the pull request's source commit, once.
func (b *Briefer) failedBuilds(ctx context.Context) part {
	return b.builds.get(func() (p part) {
		if b.pr.ID == 0 {
			return p
		}
		ctx, cancel := withTimeLimit(ctx, b.timeLimit)
		defer cancel()
		builds, err := b.repo.Client.FailedBuilds(ctx, b.pr)
		p.failed("The pull request's builds", err)
		if len(builds) == 0 && err == nil {
			p.note("No policy build stands as failed for the pull request's latest push.")
		}
		if len(builds) > maxBuilds {
			p.lack("%d failed builds are left out, past the limit of %d.", len(builds)-maxBuilds, maxBuilds)
			builds = builds[:maxBuilds]
		}
		reader := buildReader{
			client: b.repo.Client, commit: b.pr.SourceCommit, searchTime: b.timeLimit / 2,
			logReads: make(chan struct{}, concurrentLogReads),
		}
		read := func(build azdo.FailedBuild) part { return reader.read(ctx, build) }
		return joined(append(parallel.Map(concurrentReads, builds, read), p)...)
	})
}

// buildReader reads the failed builds of one commit.
type buildReader struct {
	client     *azdo.Client
	commit     string
	searchTime time.Duration
	// logReads holds a token for each range of a log that is being read, which bounds the memory that they take.
	logReads chan struct{}
}

func (r buildReader) read(ctx context.Context, build azdo.FailedBuild) (p part) {
	var tests []azdo.FailedTest
	var failedTests int
	var testsErr error
	var reads sync.WaitGroup
	reads.Go(func() { tests, failedTests, testsErr = r.client.FailedTests(ctx, build.ID, maxTests) })
	steps, logs := r.readSteps(ctx, build.ID)
	reads.Wait()

	p.add(fmt.Sprintf("build-%d.md", build.ID),
		fmt.Sprintf("the errors of build %d, which failed on %.12s merged with the target branch.", build.ID, r.commit),
		section{fmt.Sprintf(`failed_build id="%d"`, build.ID), renderBuild(build, steps)})
	p.add(fmt.Sprintf("build-%d-tests.md", build.ID),
		fmt.Sprintf("the failed tests of build %d, %d of %d.", build.ID, len(tests), failedTests),
		section{fmt.Sprintf(`failed_tests build="%d"`, build.ID), renderTests(tests)})
	p.failed(fmt.Sprint("The test results of build ", build.ID), testsErr)
	return joined(p, logs)
}

// readSteps lists the steps that failed, and gives the logs of the first few.
func (r buildReader) readSteps(ctx context.Context, build int) (steps []azdo.FailedStep, p part) {
	var lengths map[int]int
	var lengthsErr error
	var reads sync.WaitGroup
	reads.Go(func() { lengths, lengthsErr = r.client.LogLengths(ctx, build) })
	steps, err := r.client.FailedSteps(ctx, build)
	reads.Wait()
	p.failed(fmt.Sprint("The steps of build ", build), err)
	p.failed(fmt.Sprint("The logs of build ", build), lengthsErr)

	var logs []stepLog
	for _, step := range steps {
		if length := lengths[step.Log]; length > 0 {
			logs = append(logs, stepLog{r, build, step, length})
		}
	}
	if len(logs) > maxLogs {
		p.lack("The logs of %d steps of build %d are left out, past the limit of %d.", len(logs)-maxLogs, build, maxLogs)
		logs = logs[:maxLogs]
	}
	excerpts := parallel.Map(concurrentReads, logs, func(log stepLog) part { return log.excerpt(ctx) })
	return steps, joined(append(excerpts, p)...)
}

func stepName(step azdo.FailedStep) string {
	if step.Job == "" {
		return step.Name
	}
	return step.Job + " > " + step.Name
}

func renderBuild(build azdo.FailedBuild, steps []azdo.FailedStep) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Build: %s\n", build.Name)
	if !build.Blocking {
		text.WriteString("It is optional: the pull request can complete without it.\n")
	}
	for _, message := range build.Errors {
		fmt.Fprintf(&text, "It could not start: %s\n", safetext.Head(message, maxMessage))
	}
	for _, step := range steps[:min(len(steps), maxSteps)] {
		fmt.Fprintf(&text, "\n## Step: %s\n\n", stepName(step))
		for _, e := range step.Errors {
			place := e.File
			if e.Line > 0 {
				place += fmt.Sprint(":", e.Line)
			}
			if e.File != "" {
				e.Message = place + ": " + e.Message
			}
			fmt.Fprintf(&text, "- %s\n", safetext.Head(e.Message, maxMessage))
		}
	}
	if more := len(steps) - maxSteps; more > 0 {
		fmt.Fprintf(&text, "\n… and %d more steps\n", more)
	}
	return text.String()
}

func renderTests(tests []azdo.FailedTest) string {
	var text strings.Builder
	for _, test := range tests {
		details := safetext.Head(test.Message, maxMessage) + "\n" + safetext.Head(test.StackTrace, maxMessage)
		fmt.Fprintf(&text, "## %s\n\n%s\n\n", safetext.Head(test.Name, maxMessage), strings.TrimSpace(details))
	}
	return text.String()
}
