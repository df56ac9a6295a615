// Package diff compares texts line by line.
package diff

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode reads UTF-8, or UTF-16 with a byte-order mark. Like git, it takes a NUL for a binary file.
func Decode(data []byte) (text string, isText bool) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	text = string(decoded)
	return text, err == nil && !strings.Contains(text, "\x00")
}

// Document prepares a decoded text that a person wrote for us, such as a prompt, by making its line ends LF.
// It refuses a text in a legacy code page, whose letters would arrive garbled.
func Document(text string) (string, error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, line := range Split(text) {
		if !utf8.ValidString(line) {
			return "", fmt.Errorf("line %d is not UTF-8, as happens with a legacy code page: save the file as UTF-8", i+1)
		}
	}
	return text, nil
}

// Split cuts a text into lines without their ends. A last line needs none.
func Split(text string) []string {
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
	return lines
}

// Squeeze makes lines that differ only in white space equal.
func Squeeze(line string) string {
	// Most lines need only trimming, which allocates nothing.
	line = strings.TrimSpace(line)
	for i := range len(line) {
		if c := line[i]; c < ' ' || c >= utf8.RuneSelf || c == ' ' && line[i+1] == ' ' {
			return strings.Join(strings.Fields(line), " ")
		}
	}
	return line
}
