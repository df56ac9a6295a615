package review

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"adoagent/internal/safetext"
)

var (
	errNoAnswer = errors.New("it holds no JSON object of the shape asked for")
	jsonOpening = regexp.MustCompile(`\{\s*(?:["'}]|\w+\s*:|//|/\*|#|\w*$)|\[\s*(?:[{\]\d]|//|/\*|$)`)
	// meantAsAnswer tells broken JSON from code in the prose around it.
	meantAsAnswer = regexp.MustCompile(`":|\b(?:findings|issues|severity|confirmed)'?\s*:`)
	openedFence   = regexp.MustCompile("```json\\s*$")
)

// jsonBlocks finds the JSON among prose and fences. One block that cannot be repaired fails the whole
// answer, since the other blocks may be only an example or a part.
func jsonBlocks(text string) ([]json.RawMessage, error) {
	text = safetext.WithoutThinking(text)
	whole := strings.TrimSpace(strings.Trim(strings.TrimPrefix(text, "```json"), "`"))
	var blocks []json.RawMessage
	for at := jsonOpening.FindStringIndex(text); at != nil; at = jsonOpening.FindStringIndex(text) {
		raw, length, err := readJSON(text[at[0]:])
		read := text[at[0]:][:max(1, length)]
		text = text[at[0]+len(read):]
		cutOff := errors.Is(err, errEndsEarly) && !strings.ContainsAny(read, "]}")
		mayBeAnswer := cutOff || errors.Is(err, errTooDeep) || meantAsAnswer.MatchString(read)
		if err != nil && mayBeAnswer {
			return nil, err
		}
		// In prose, brackets without an object in them are code or a reference.
		if err == nil && (bytes.Contains(raw, []byte(`"`)) || read == whole) {
			blocks = append(blocks, raw)
		}
	}
	if openedFence.MatchString(text) {
		return nil, errEndsEarly
	}
	return blocks, nil
}

// extractAll reads every block of the shape asked for, of which there must be one. For any other,
// read returns errNoAnswer.
func extractAll[T any](text string, read func(json.RawMessage) (T, error)) ([]T, error) {
	if len(text) > maxAnswerBytes {
		return nil, errors.New("it is over 16 MiB, which is the limit")
	}
	blocks, err := jsonBlocks(text)
	if err != nil {
		return nil, err
	}
	var results []T
	for _, raw := range blocks {
		if result, err := read(raw); err == nil {
			results = append(results, result)
		} else if !errors.Is(err, errNoAnswer) {
			return nil, err
		}
	}
	if len(results) == 0 {
		return nil, errNoAnswer
	}
	return results, nil
}

// extract is for an answer whose blocks cannot add up: the last counts.
func extract[T any](text string, read func(json.RawMessage) (T, error)) (result T, err error) {
	results, err := extractAll(text, read)
	if err != nil {
		return result, err
	}
	return results[len(results)-1], nil
}
