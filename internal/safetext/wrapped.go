package safetext

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// shortestWrapped is the fewest bytes of a secret that we recognise on a line of their own.
const shortestWrapped = 4

// dumpLine is a line of xxd, hexdump -C or od -tx1.
var dumpLine = regexp.MustCompile(`^(?:[0-9a-fA-F]{6,8}:? +)?((?:[0-9a-fA-F]{2} {0,2}){4,16})(?: |$)`)

// unwrapped removes each line break with the indentation after it.
func unwrapped(text string) view {
	// A break at the very end joins nothing.
	return rewritten(strings.TrimRight(text, "\r\n"), "\r\n", func(rest string) (string, int) {
		return "", len(rest) - len(strings.TrimLeft(rest, " \t\r\n"))
	})
}

// wrappedParts finds the lines of base64 or hex that hold a part of a value. A log is masked line by
// line, so it never shows us the whole of a value that a program has wrapped.
func wrappedParts(text string, values []string) []match {
	holdsPart := func(decoded string) bool {
		return len(decoded) >= shortestWrapped && slices.ContainsFunc(values, func(value string) bool {
			return len(value) >= shortestBlocked && isPart(decoded, value)
		})
	}
	var matches []match
	offset := 0
	for line := range strings.Lines(text) {
		end := offset + len(strings.TrimRight(line, " \t\r\n"))
		offset += len(line)
		line = strings.Trim(line, " \t\r\n")
		if holdsPart(dumped(line)) {
			matches = append(matches, match{start: end - len(line), end: end})
		} else if digits := lastDigits(line); digits != "" && slices.ContainsFunc(decodings(digits), holdsPart) {
			matches = append(matches, match{start: end - len(digits), end: end})
		}
	}
	return matches
}

// isPart reports whether a line's bytes start or end within the value. One that holds all of it is
// left to the search, which masks no more than it must.
func isPart(line, value string) bool {
	return !strings.Contains(line, value) && (overlap(line, value, shortestWrapped) > 0 ||
		overlap(value, line, shortestWrapped) > 0 || strings.Contains(value, line))
}

// dumped gives the bytes that a line of a hex dump shows.
func dumped(line string) string {
	if len(line) < 2*shortestWrapped || !strings.Contains(line, " ") {
		return ""
	}
	found := dumpLine.FindStringSubmatch(line)
	if found == nil {
		return ""
	}
	decoded, _ := hex.DecodeString(strings.ReplaceAll(found[1], " ", "")) // The pattern takes only pairs of digits.
	return string(decoded)
}

// lastDigits is the run of base64 or hex that ends a line, unless it is only a sentence's last word.
func lastDigits(line string) string {
	start := len(line)
	for start > 0 && isBase64(line[start-1]) {
		start--
	}
	if digits := line[start:]; start == 0 || len(digits) >= shortestPart || strings.HasSuffix(digits, "=") {
		return digits
	}
	return ""
}

// decodings reads digits in every way, since a line may start in the middle of a group.
func decodings(digits string) []string {
	var texts []string
	if decoded, err := hex.DecodeString(digits); err == nil {
		texts = append(texts, string(decoded))
	}
	digits = strings.TrimRight(digits, "=")
	digits = digits[strings.LastIndexByte(digits, '=')+1:]
	digits = strings.ReplaceAll(strings.ReplaceAll(digits, "-", "+"), "_", "/")
	for skip := range min(4, len(digits)) {
		decoded, _ := base64.RawStdEncoding.DecodeString(digits[skip:]) // A last odd digit is no loss.
		texts = append(texts, string(decoded))
	}
	return texts
}
