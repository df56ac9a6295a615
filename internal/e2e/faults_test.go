package e2e

import (
	"bytes"
	"crypto/sha256"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
)

// sampledFaults is how many cases of each scenario run unless ADOAGENT_ALL_FAULTS is 1.
const sampledFaults = 4

type faultCase struct {
	at     sim.Call
	mishap sim.Mishap
	killed bool
}

func (c faultCase) String() string {
	name := c.at.String() + "-" + string(c.mishap)
	if c.killed {
		name += "-killed"
	}
	return name
}

// cleanRun returns the end state of a run without faults, and every fault that the run could meet.
func cleanRun(t *testing.T, s scenario, options sim.Options) (state string, cases []faultCase) {
	r := s.prepare(t, options)
	build := r.checkout(r.options)
	before := len(r.Requests())
	r.expect(agent.Succeeded, build, r.step)
	r.verify()
	seen := map[sim.Op]int{}
	for _, request := range r.Requests()[before:] {
		seen[request.Op]++
		at := sim.Call{Op: request.Op, N: seen[request.Op]}
		for _, mishap := range []sim.Mishap{sim.Throttled, sim.Unavailable, sim.SignInPage, sim.DroppedBefore} {
			cases = append(cases, faultCase{at, mishap, false})
		}
		cases = append(cases, faultCase{at, sim.DroppedBefore, true})
		if request.Write { // After a read is the same as before it.
			cases = append(cases, faultCase{at, sim.DroppedAfter, false}, faultCase{at, sim.DroppedAfter, true})
		}
	}
	return r.endState(), cases
}

// suffer runs a scenario into a fault and then once more, and compares what is left with want.
func suffer(t *testing.T, s scenario, c faultCase, want string) {
	r := s.prepare(t, sim.Options{})
	build, started := r.checkout(r.options), make(chan *agent.Process, 1)
	fault := sim.Fault{At: c.at, Mishap: c.mishap}
	if c.killed {
		fault.Meanwhile = func() { assert.NoError(t, (<-started).Kill()) }
	}
	struck := r.Inject(fault)
	process := must(build.Start(t.Context(), r.step))
	started <- process
	first := process.Wait()
	require.True(t, closed(struck)(), "the call never came\n%s", first.Log)
	if !c.killed && c.mishap != sim.SignInPage {
		assert.Equal(t, agent.Succeeded, first.Result, "passing trouble is ridden out\n%s", first.Log)
	}
	if first.Result == agent.Succeeded {
		require.Equal(t, want, r.endState(), "the first run reported a success that it did not have\n"+first.Log)
	}
	r.runAgain()
	require.Equal(t, want, r.endState(), first.Log)
}

// sample ranks each case by a hash of its own, so that a seed keeps choosing it when others come or go.
func sample(cases []faultCase, seed string) []faultCase {
	rank := func(c faultCase) []byte {
		sum := sha256.Sum256([]byte(seed + " " + c.String()))
		return sum[:]
	}
	ranked := slices.SortedFunc(slices.Values(cases), func(a, b faultCase) int { return bytes.Compare(rank(a), rank(b)) })
	return ranked[:sampledFaults]
}

func TestTheSeedAloneChoosesTheFaults(t *testing.T) {
	var cases []faultCase
	for n := range 100 {
		cases = append(cases, faultCase{at: sim.Call{Op: sim.OpGitFetch, N: n}, mishap: sim.Throttled})
	}
	chosen := sample(cases, "87ffd49")
	slices.Reverse(cases)
	assert.Equal(t, chosen, sample(cases, "87ffd49"))
	assert.NotEqual(t, chosen, sample(cases, "87ffd4a"))
}

func TestNoFaultChangesTheEndState(t *testing.T) {
	t.Parallel()
	seed := os.Getenv("ADOAGENT_FAULT_SEED") // make test sets it to the commit.
	t.Logf("ADOAGENT_FAULT_SEED=%s", seed)
	for _, s := range scenarios() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			want, cases := cleanRun(t, s, sim.Options{})
			if os.Getenv("ADOAGENT_ALL_FAULTS") != "1" {
				cases = sample(cases, seed)
			}
			t.Logf("%d cases", len(cases))
			for _, c := range cases {
				t.Run(c.String(), func(t *testing.T) {
					t.Parallel()
					suffer(t, s, c, want)
				})
			}
		})
	}
}

func TestEveryJobOnOlderServers(t *testing.T) {
	t.Parallel()
	for server, version := range (values{"2020": "6.0", "2022": "7.0"}) {
		for _, s := range scenarios() {
			t.Run(server+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				cleanRun(t, s, sim.Options{Collection: "/tfs/Default Collection", MaxAPIVersion: version})
			})
		}
	}
}
