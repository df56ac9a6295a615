package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"

	"adoagent/internal/changeset"
	"adoagent/internal/safetext"
)

// heading is the file and the severity under which the model grouped some findings. They count for a finding that
// names none itself.
type heading struct {
	file, severity string
	depth          int
}

// under is the heading of what stands under a key, which may be a path or a severity.
func (h heading) under(key string) heading {
	if strings.ContainsAny(key, "./") {
		h.file = key
	} else if namedSeverity(key) != "" {
		h.severity = key
	}
	return h
}

// fieldsOf gives an object's fields in order, with the keys as the model wrote them.
func fieldsOf(raw json.RawMessage) iter.Seq2[string, json.RawMessage] {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // What is no object has no fields.
	return func(yield func(string, json.RawMessage) bool) {
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if !yield(key, fields[key]) {
				return
			}
		}
	}
}

// hasFindingList tells a group, such as the findings of one file, from a finding.
func hasFindingList(o object) bool {
	for key, value := range o {
		var entries []object
		if !findingList.MatchString(key) || json.Unmarshal(value, &entries) != nil {
			continue
		}
		// A finding may have a list of its own: of comments, or an empty one.
		isOwnComments := key == "comments" && o["severity"] != nil
		isOwnEmptyList := len(entries) == 0 && o["title"] != nil
		if !isOwnComments && !isOwnEmptyList {
			return true
		}
	}
	return false
}

func fileOf(o object) string { return o.text("file", "path", "filepath", "filename") }

// readClaims takes a list, one finding, or lists grouped by file, severity or category.
func readClaims(raw json.RawMessage, h heading) ([]claim, error) {
	const maxDepth = 4
	o, isObject := readObject(raw)
	isGroup := hasFindingList(o)
	if c := readClaim(o, h); c.title != "" && !isGroup {
		return []claim{c}, nil
	}
	var entries []json.RawMessage
	if !isObject && json.Unmarshal(raw, &entries) != nil {
		return nil, errors.New("each finding must be an object with a title and a body")
	}
	if h.depth++; h.depth > maxDepth {
		return nil, errors.New("the findings are nested too deeply")
	}
	h.file, h.severity = cmp.Or(fileOf(o), h.file), cmp.Or(severityOf(o), h.severity)
	headings := slices.Repeat([]heading{h}, len(entries))
	for key, value := range fieldsOf(raw) {
		if !isGroup || findingList.MatchString(plainKey(key)) {
			entries, headings = append(entries, value), append(headings, h.under(key))
		}
	}
	var claims []claim
	for i, entry := range entries {
		more, err := readClaims(entry, headings[i])
		if err != nil {
			return nil, err
		}
		if claims = append(claims, more...); len(claims) > maxFindingsInAnswer {
			break // This is enough to refuse the answer.
		}
	}
	return claims, nil
}

func readClaim(o object, h heading) claim {
	body := strings.TrimSpace(o.text("body", "description", "message", "detail", "explanation", "comment"))
	lines := append(o.numbers("line", "linenumber", "lineno", "startline"), 0, 0)
	known := append(o.numbers("known"), 0)[0]
	return claim{
		file: cmp.Or(fileOf(o), h.file), line: lines[0], endLine: cmp.Or(append(o.numbers("endline"), 0)[0], lines[1]),
		severity: readSeverity(cmp.Or(severityOf(o), h.severity)),
		title:    safetext.Line(cmp.Or(o.text("title", "issue"), body), maxTitle),
		body:     safetext.Truncate(body, maxBody),
		snippet:  o.text("snippet", "code", "linecontent"), suggestion: o.text("suggestion"),
		known: known, saidNew: known == 0 && o["known"] != nil, also: readPlaces(o["also"]),
	}
}

// readPlaces passes over what is no list of places, since the finding stands without them.
func readPlaces(raw json.RawMessage) (places []changeset.Citation) {
	var entries []json.RawMessage
	_ = json.Unmarshal(raw, &entries)
	for _, entry := range entries[:min(len(entries), maxAlso)] {
		if o, _ := readObject(entry); fileOf(o) != "" {
			line := append(o.numbers("line"), 0)[0]
			places = append(places, changeset.Citation{Path: fileOf(o), Line: line, Snippet: o.text("snippet")})
		}
	}
	return places
}

// severityOf gives the rating as the model wrote it, which may be a number or an object.
func severityOf(o object) string {
	for _, key := range []string{"severity", "severitylevel", "level", "priority"} {
		var text string
		if o[key] != nil && json.Unmarshal(o[key], &text) != nil {
			text = string(o[key])
		}
		if strings.TrimSpace(text) != "" {
			return text
		}
	}
	return ""
}
