package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

const quickPolling = "    polling: {enabled: true, interval: 50ms}\n"

func (w *world) call(method, address, password string, body []byte) (int, string) {
	request := must(http.NewRequestWithContext(w.Context(), method, address, bytes.NewReader(body)))
	request.SetBasicAuth("", password)
	response, err := http.DefaultClient.Do(request)
	w.check(err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestTheServiceOnWebhooks(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{Collection: "/tfs/Default Collection"})
	w.model.On("Do it", model.Bash("env > env.txt"), model.Say("Done."))
	service, address := w.service(w.pilot("    webhook_secret: open-sesame\n    pre_commands: export GREETING=hello\n"))
	deliver := func(password string, body []byte) int {
		status, _ := w.call(http.MethodPost, address+"/webhooks/azuredevops", password, body)
		return status
	}
	w.await(service, func() bool {
		_, body := w.call(http.MethodGet, address+"/health", "", nil)
		return strings.Contains(body, `"ok"`)
	})
	id := w.addItem()
	w.check(w.EditWorkItem(w.Contributor, id, sim.WorkItemEdit{AddTags: []string{"pilot"}}))
	event := must(w.WorkItemUpdatedEvent(id))
	assert.Equal(t, 401, deliver("wrong", event))
	assert.Equal(t, 413, deliver("open-sesame", bytes.Repeat([]byte(" "), 1<<20+1)))
	assert.Equal(t, 200, deliver("open-sesame",
		[]byte(`{"publisherId":"tfs","eventType":"git.push","resource":{"id":"text"}}`)))
	assert.Empty(t, w.Writes())

	for range 3 {
		assert.Equal(t, 200, deliver("open-sesame", event))
	}
	w.await(service, func() bool { return len(w.itemComments(id, "is open")) == 1 })
	seen := must(w.File(itemBranch(id), "env.txt"))
	assert.Contains(t, seen, "GREETING=hello")
	assert.NotContains(t, seen, "TEST_PAT")

	w.pr = w.onlyPullOf(id).ID
	thread := w.askFor("more.txt")
	deliver("open-sesame", must(w.CommentEvent(2, w.pr, thread, 1)))
	w.await(service, func() bool { return w.thread(thread).Status == "closed" })
	w.check(w.CompletePullRequest(w.Contributor, w.pr))
	deliver("open-sesame", event)
	w.await(service, w.tagged(id, "pilot-done"))
	assert.Equal(t, "by the model\n", must(w.File("main", "more.txt")))

	w.check(service.Signal(syscall.SIGTERM))
	assert.Zero(t, service.Wait().ExitCode)
	for line := range strings.Lines(service.Log()) {
		assert.True(t, json.Valid([]byte(line)), line)
	}
}

func TestWithoutASecretOnlyLoopbackIsServedAndMissedEventsAreMadeUp(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	missed := w.addItem("pilot")
	step := w.quickEditor(w.pilot(""))
	file := step.Command[3]
	w.write(file, strings.Replace(read(file), "port: 0", "port: 0, host: 0.0.0.0", 1))
	service, address := w.service(step)
	assert.Contains(t, address, "//127.0.0.1:")
	w.await(service, func() bool { return len(w.pullsOf(missed)) == 1 })
}

func TestAnIdlePollTakesTwoRequestsAndAnOutageEndsNothing(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	for range 5000 {
		w.addItem("pilot", "pilot-done")
	}
	must(w.AddWorkItem(w.Reader, sim.NewWorkItem{Type: "Task", Title: "Refused", Tags: []string{"pilot"}}))
	service, _ := w.service(w.quickEditor(w.pilot(quickPolling)))
	w.await(service, func() bool { return w.count(sim.OpQueryWorkItems) >= 4 })
	polls, before := w.count(sim.OpQueryWorkItems), len(w.Requests())
	w.await(service, func() bool { return w.count(sim.OpQueryWorkItems) >= polls+10 })
	requests := len(w.Requests()) - before
	assert.LessOrEqual(t, requests, 2*(w.count(sim.OpQueryWorkItems)-polls)+1)

	w.Intercept(func(out http.ResponseWriter, _ sim.Request) bool {
		out.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	id := w.addItem("pilot")
	w.await(service, func() bool { return strings.Contains(service.Log(), `"ERROR"`) })
	w.Intercept(nil)
	w.await(service, func() bool { return len(w.pullsOf(id)) == 1 })
}

func TestTheServiceNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	w.addItem("pilot")
	expired := w.NewPAT(w.Contributor, sim.ScopeCodeWrite, sim.ScopeWorkWrite)
	w.ExpireToken(expired)
	for want, token := range (values{
		"has expired":               expired.Token,
		"Work Items (Read & write)": w.NewPAT(w.Contributor, sim.ScopeCodeWrite, sim.ScopeWork).Token,
	}) {
		step := w.pilot(quickPolling)
		step.Env["TEST_PAT"] = token
		assert.Contains(t, w.expect(agent.Failed, w.machine(), step).Log, want)
	}
	step := w.pilot("")
	w.write(step.Command[3], strings.Replace(read(step.Command[3]), "Web Shop", "Web Shoq", 1))
	assert.Contains(t, w.expect(agent.Failed, w.machine(), step).Log, `check that project \"Web Shoq\"`)

	writes := len(w.Writes())
	assert.Contains(t, w.expect(agent.Succeeded, w.machine(), w.pilot("", "--dry-run")).Log, "would start")
	assert.Len(t, w.Writes(), writes)
}

func TestRunsOfAPipelineDoTheWork(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	pipeline := w.AddPipeline("pilot", "workItemId")
	items := []int{w.addItem("pilot"), w.addItem("pilot"), w.addItem("pilot")}
	dispatch := w.pilot(fmt.Sprintf("execution: {mode: parallel, max_concurrent: 2, pipeline_id: %d}\n", pipeline),
		"--once")
	for range 2 {
		w.expect(agent.Succeeded, w.machine(), dispatch)
	}
	runs := w.QueuedRuns()
	require.Len(t, runs, 2)

	w.check(w.StartRun(runs[0].ID))
	step := w.agentTask(values{"mode": "workItems", "workItemId": runs[0].Parameters["workItemId"]})
	w.expect(agent.Succeeded, w.checkout(agent.Options{BuildID: 777}), step)
	assert.Empty(t, w.PullRequests(), "only the queued run inherits the claim")
	w.expect(agent.Succeeded, w.checkout(agent.Options{BuildID: runs[0].ID}), step)
	w.check(w.FinishRun(runs[0].ID))
	w.onlyPullOf(items[0])

	w.check(w.CancelRun(runs[1].ID))
	w.expect(agent.Succeeded, w.machine(), dispatch)
	assert.Equal(t, []string{"pilot"}, w.item(items[1]).Tags)
	assert.Len(t, w.itemComments(items[1], "canceled"), 1)
	assert.Equal(t, fmt.Sprint(items[2]), last(w.Runs()).Parameters["workItemId"])
}

func TestEightWorkersGiveEachItemOnePullRequest(t *testing.T) {
	t.Parallel()
	// An item takes some seventy git processes, so only the full check has the long queue.
	count := 24
	if os.Getenv("ADOAGENT_FULL") != "" {
		count = 200
	}
	w := newBoard(t, sim.Options{})
	var items []int
	for range count {
		items = append(items, w.addItem("pilot", "keep"))
	}
	step, machine := w.quickEditor(w.pilot("execution: {mode: parallel}\n", "--once")), w.machine()
	var workers []*agent.Process
	for range 8 {
		workers = append(workers, must(machine.Start(t.Context(), step)))
	}
	for _, worker := range workers {
		require.Zero(t, worker.Wait().ExitCode, worker.Log())
	}
	assert.Len(t, w.PullRequests(), count)
	for _, id := range items {
		assert.Len(t, w.ourCommits(w.onlyPullOf(id).SourceRef), 1)
		assert.Len(t, w.item(id).Comments, 2)
		assert.True(t, slices.Contains(w.item(id).Tags, "keep"))
	}
}

func TestACreatedEventStartsWorkAndASlowClientIsDropped(t *testing.T) {
	t.Parallel()
	w := newBoard(t, sim.Options{})
	service, address := w.service(w.quickEditor(w.pilot("")))
	slow := must(new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(address, "http://")))
	defer slow.Close()
	must(io.WriteString(slow, "POST /webhooks/azuredevops HTTP/1.1\r\n"))
	w.check(slow.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err := io.ReadAll(slow)
	require.NoError(t, err, "the service ends the connection")

	id := w.addItem("pilot")
	w.call(http.MethodPost, address+"/webhooks/azuredevops", "", must(w.WorkItemCreatedEvent(id)))
	w.await(service, func() bool { return len(w.pullsOf(id)) == 1 })
}
