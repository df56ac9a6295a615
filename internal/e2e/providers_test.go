package e2e

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/providers"
)

// onEachProvider runs a test against each provider's strict server.
func onEachProvider(
	t *testing.T,
	test func(w *world, review func(result string, answer func(providers.Call) providers.Reply) agent.Outcome),
) {
	t.Parallel()
	for _, provider := range []string{"openai", "openaicompatible", "azure", "anthropic", "google", "vertexai", "ollama"} {
		t.Run(provider, func(t *testing.T) {
			w := newWorld(t)
			test(w, func(result string, answer func(providers.Call) providers.Reply) agent.Outcome {
				server := must(providers.Start(t.Context(), provider, func(call providers.Call) providers.Reply {
					if strings.Contains(call.Prompt, "<candidate") {
						return providers.Reply{Text: confirmAll(call.Prompt)}
					}
					return answer(call)
				}))
				defer server.Close()
				step := task("prAiProvider", server.Inputs(), values{"useAIGeneration": "true"})
				step.Env = server.Env()
				outcome := w.expect(result, w.prBuild(), step)

				assert.NotContains(t, outcome.Log, providers.Key)
				return outcome
			})
		})
	}
}

func TestReviewOnEachProvider(t *testing.T) {
	onEachProvider(t, func(w *world, review func(string, func(providers.Call) providers.Reply) agent.Outcome) {
		for _, fault := range []providers.Fault{providers.BadKey, providers.Refusal, providers.Overflow, providers.CutOff} {
			review(agent.SucceededWithIssues, func(providers.Call) providers.Reply { return providers.Reply{Fault: fault} })
			assert.Contains(w, w.summary(), "The AI review failed")
		}
		var calls atomic.Int32
		review(agent.Succeeded, func(providers.Call) providers.Reply {
			if calls.Add(1) == 1 {
				return providers.Reply{Fault: providers.RateLimit}
			}
			return providers.Reply{Text: verdict{Findings: []finding{wrongRate()}}.String()}
		})
		w.onlyFinding()
	})
}

func TestProseIsAskedOnceMoreUnderTheSchema(t *testing.T) {
	onEachProvider(t, func(w *world, review func(string, func(providers.Call) providers.Reply) agent.Outcome) {
		var calls []providers.Call
		review(agent.Succeeded, func(call providers.Call) providers.Reply {
			if calls = append(calls, call); len(calls) == 1 {
				return providers.Reply{Text: "It looks fine."}
			}
			return providers.Reply{Text: verdict{}.String()}
		})
		assert.Len(w, calls, 2)
		assert.NotEmpty(w, last(calls).Schema)
	})
}
