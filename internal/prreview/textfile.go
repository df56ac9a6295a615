package prreview

import (
	"fmt"
	"os"
	"strings"

	"adoagent/internal/diff"
)

// maxTextFile bounds a standards file or a Markdown comment.
const maxTextFile = 1 << 20

func readTextFile(input, path string) (string, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxTextFile) {
		return "", fmt.Errorf("%s %s is not a file of up to 1 MiB: name a text file", input, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read %s: %w; check the path", input, err)
	}
	return decodeText(input, path, content)
}

func decodeText(input, path string, content []byte) (string, error) {
	text, isText := diff.Decode(content)
	if !isText {
		return "", fmt.Errorf("%s %s is not text: save it as UTF-8", input, path)
	}
	text, err := diff.Document(text)
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", input, path, err)
	}
	return strings.TrimSpace(text), nil
}
