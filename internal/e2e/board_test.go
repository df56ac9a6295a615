package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// newBoard is a repository without a pull request, whose model implements any work item.
func newBoard(t testing.TB, options sim.Options) *world {
	w := emptyWorld(t, options)
	w.push("main", values{"README.md": "shop\n"})
	w.model.On("Implement this work item", model.Compute(func(turn model.Turn) model.Step {
		id := regexp.MustCompile(`(?m)^[A-Za-z ]+ (\d+): `).FindStringSubmatch(turn.Prompt)[1]
		return model.Create("item-"+id+".txt", "done\n")
	}), model.Say("Implemented."))
	return w
}

func (w *world) addItem(tags ...string) int {
	return must(w.AddWorkItem(w.Contributor, sim.NewWorkItem{Type: "Task", Title: "Do it", Tags: tags}))
}

func (w *world) item(id int) sim.WorkItem { return must(w.WorkItem(id)) }

func (w *world) itemComments(id int, containing string) []string {
	var texts []string
	for _, comment := range w.item(id).Comments {
		if strings.Contains(comment.Text, containing) {
			texts = append(texts, comment.Text)
		}
	}
	return texts
}

func itemBranch(id int) string { return fmt.Sprint("pilot/ADO-", id) }

func (w *world) pullsOf(id int) []sim.PullRequest {
	return slices.DeleteFunc(w.PullRequests(), func(pr sim.PullRequest) bool {
		return pr.SourceRef != "refs/heads/"+itemBranch(id)
	})
}

func (w *world) onlyPullOf(id int) sim.PullRequest {
	w.Helper()
	require.Len(w, w.pullsOf(id), 1)
	return w.pullsOf(id)[0]
}

// pass is one scheduled build with mode: workItems.
func (w *world) pass(result string, inputs values) agent.Outcome {
	w.Helper()
	return w.expect(result, w.scheduledBuild(),
		task("ADOCodingAgent", w.model.Inputs(), values{"mode": "workItems"}, inputs))
}

func (w *world) scheduledBuild() *agent.Build {
	return w.checkout(agent.Options{Reason: "Schedule", BuildID: 9000 + len(w.Requests())})
}

// pilot is the service's command. The YAML goes below adapters.azure_devops, and may end that section.
func (w *world) pilot(yaml string, flags ...string) agent.Task {
	options := w.Options()
	file := filepath.Join(w.TempDir(), "config.yaml")
	w.check(os.WriteFile(file, fmt.Appendf(nil, `gateway: {port: 0}
adapters:
  azure_devops:
    enabled: true
    pat: ${TEST_PAT}
    base_url: %s
    organization: %s
    project: %s
    repository: %s
    ai_provider: openaicompatible
    openai_compatible_api_endpoint: %s/v1
    model_name: %s
    api_key: %s
%s`, w.CollectionURL(), filepath.Base(options.Collection), options.Project, options.Repository, w.model.URL, model.Name,
		w.model.Key, yaml), 0o600))
	step := task("ADOCodingAgent")
	step.Command = append([]string{step.Command[0], "pilot", "--config", file}, flags...)
	step.Env = values{"TEST_PAT": w.Contributor.Token}
	return step
}

// machine is a home folder with nothing in it.
func (w *world) machine() *agent.Build { return w.checkout(agent.Options{NoCheckout: true}) }

// service starts adoagent pilot, and returns it with the address that it serves.
func (w *world) service(step agent.Task) (*agent.Process, string) {
	process := must(w.machine().Start(w.Context(), step))
	w.Cleanup(func() { process.Cancel() })
	listening := regexp.MustCompile(`Listening on (\S+)\.`)
	w.await(process, func() bool { return listening.MatchString(process.Log()) })
	return process, "http://" + listening.FindStringSubmatch(process.Log())[1]
}

func (w *world) await(process *agent.Process, condition func() bool) {
	w.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		select {
		case <-process.Done():
			require.True(w, condition(), process.Log())
		default:
			require.True(w, time.Now().Before(deadline), process.Log())
		}
	}
}

func (w *world) tagged(id int, tag string) func() bool {
	return func() bool { return slices.Contains(w.item(id).Tags, tag) }
}

// quickEditor puts a stand-in for the Copilot CLI on a task's PATH, for tests with hundreds of runs.
// It writes a file named after the request.
func (w *world) quickEditor(step agent.Task) agent.Task {
	return w.editorThat(step, `echo done > "quick-$(echo "$request" | cksum | cut -d' ' -f1).txt"`)
}

// editorThat is quickEditor with its own shell commands, which find the request in $request.
func (w *world) editorThat(step agent.Task, commands string) agent.Task {
	dir := w.TempDir()
	w.check(os.WriteFile(filepath.Join(dir, "copilot"), []byte(`#!/bin/sh
[ "$1" = --version ] && { echo "GitHub Copilot CLI 99.0.0"; exit; }
request=$(sed -n '/^<request>/,$p')
`+commands+`
echo '{"type":"assistant.message","data":{"content":"Done."}}'
echo '{"type":"result","exitCode":0}'
`), 0o755))
	if step.Env == nil {
		step.Env = values{}
	}
	step.Env["PATH"] = dir + string(os.PathListSeparator) + os.Getenv("PATH")
	return step
}
