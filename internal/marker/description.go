package marker

import (
	"crypto/sha256"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
)

// printLength is the number of characters in a line's fingerprint.
const printLength = 4

// DescribedProperty names the pull request's property that keeps us from describing it unasked a second time. Its
// value is Described, or else the digest of a description that people have filled in.
const (
	DescribedProperty = "adoagent." + version + ".described"
	Described         = "written"
)

// delimiter matches the start or the end of our part of a description. Each lists the fingerprints of our lines, so
// either is enough to tell them from people's, also from those that were written in between.
var delimiter = regexp.MustCompile(`<!-- adoagent:v1 description (start|end) ([A-Za-z0-9+/]*) -->`)

// Description is a pull request's description without our part.
type Description struct {
	// Before and After are people's text on either side of our part. What they wrote or changed inside it is in one
	// of them.
	Before, After string
	HasOurPart    bool
}

// ReadDescription takes our part out of a description.
func ReadDescription(text string) Description {
	first := delimiter.FindStringSubmatchIndex(text)
	if first == nil {
		return Description{Before: trimBlank(text)}
	}
	before, after := text[:first[0]], text[first[1]:]
	side, prints := text[first[2]:first[3]], text[first[4]:first[5]]
	if side == "end" {
		before = withoutOurLines(before, prints, true)
	} else {
		inside, rest := after, ""
		if next := delimiter.FindStringSubmatchIndex(after); next != nil && after[next[2]:next[3]] == "end" {
			inside, rest = after[:next[0]], after[next[1]:]
		}
		after = joinParts(withoutOurLines(inside, prints, false), trimBlank(rest))
	}
	// Someone may have pasted a second part of ours.
	return Description{Before: trimBlank(before), After: ReadDescription(after).ByPeople(), HasOurPart: true}
}

// ByPeople is all that people have written.
func (d Description) ByPeople() string { return joinParts(d.Before, d.After) }

// With returns the description with a text as our part.
func (d Description) With(ours string) string {
	var prints strings.Builder
	for line := range strings.Lines(ours) {
		prints.WriteString(fingerprint(line))
	}
	mark := func(side string) string {
		return "<!-- adoagent:" + version + " description " + side + " " + prints.String() + " -->"
	}
	return joinParts(d.Before, mark("start"), ours, mark("end"), d.After)
}

// Defuse breaks what would pass for a delimiter in a text that is to be our part.
func Defuse(text string) string {
	return delimiter.ReplaceAllString(text, "<\u200b!-- adoagent:v1 description $1 $2 -->")
}

// fingerprint is empty for a blank line.
func fingerprint(line string) string {
	if line = strings.TrimSpace(line); line == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(line))
	return base64.StdEncoding.EncodeToString(sum[:])[:printLength]
}

// withoutOurLines removes one line for each fingerprint, with the blank lines that follow it. It starts at the
// delimiter, since a line of people's that is further away may read like one of ours.
func withoutOurLines(text, prints string, fromEnd bool) string {
	ours := map[string]int{}
	for one := range slices.Chunk([]byte(prints), printLength) {
		ours[string(one)]++
	}
	lines := slices.Collect(strings.Lines(text))
	inOrder := slices.All(lines)
	if fromEnd {
		inOrder = slices.Backward(lines)
	}
	removing := true
	for i, line := range inOrder {
		if one := fingerprint(line); one != "" {
			removing = ours[one] > 0
			ours[one]--
		}
		if removing {
			lines[i] = ""
		}
	}
	return trimBlank(strings.Join(lines, ""))
}

// trimBlank keeps the indentation of the first line, which may make it code.
func trimBlank(text string) string {
	return strings.TrimLeft(strings.TrimRight(text, " \t\r\n"), "\r\n")
}

func joinParts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}
