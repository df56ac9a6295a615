package copilot

import (
	"encoding/json"
	"io"
	"os"
	"strings"

	"adoagent/internal/proc"
)

// ending is how the model's last calls ended. Only the session's record shows that.
type ending struct {
	filtered, cutOff bool
	// continued counts the calls just before the last that reached the output limit.
	continued int
}

func readEnding(recordFile string) ending {
	var last ending
	record, err := os.Open(recordFile)
	if err != nil {
		return last
	}
	defer func() { _ = record.Close() }()
	_, _ = io.Copy(proc.LinesUpTo(proc.MaxLine, func(line []byte, _ bool) {
		var ev event
		if json.Unmarshal(line, &ev) != nil || ev.Type != "session.usage_record" || ev.AgentID != "" {
			return
		}
		// The CLI gives every provider's word for the output limit as "length".
		next := ending{filtered: ev.Data.Usage.ContentFilterTriggered, cutOff: ev.Data.Usage.FinishReason == "length"}
		if last.cutOff {
			next.continued = last.continued + 1
		}
		last = next
	}), record)
	return last
}

// answerStart keeps the start of an answer that reached the output limit. The CLI asks the model to
// continue, twice at most, and then gives only the last part as its message. The earlier parts
// appear nowhere but in the stream.
type answerStart struct {
	// parts hold what each turn since the last tool call streamed, if it ended without a message.
	parts []string
	turn  strings.Builder
	// streams is set once the CLI is seen to stream, and delivered when the turn has had its message.
	streams, delivered bool
}

func (b *answerStart) follow(ev event) {
	switch ev.Type {
	case "assistant.turn_start", "assistant.message_start":
		b.turn.Reset()
		b.delivered = false
	case "assistant.message_delta":
		if b.streams = true; b.turn.Len() <= maxEvent {
			b.turn.WriteString(ev.Data.DeltaContent)
		}
	case "assistant.message":
		b.delivered = true
	case "tool.execution_start":
		b.parts = nil
	case "assistant.turn_end":
		if !b.delivered {
			b.parts = append(b.parts, b.turn.String())
		}
	}
}

// text joins the given number of latest parts. They are unknown if the CLI does not stream.
func (b *answerStart) text(parts int) (text string, known bool) {
	last := b.parts[max(0, len(b.parts)-parts):]
	return strings.Join(last, ""), len(last) == 0 || b.streams
}
