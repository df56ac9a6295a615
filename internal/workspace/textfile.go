package workspace

import (
	"fmt"
	"os"
	"strings"

	"adoagent/internal/diff"
)

// MaxTextFile bounds a standards file or a Markdown comment.
const MaxTextFile = 1 << 20

// ReadTextFile reads the file that an input names.
func ReadTextFile(input, path string) (string, error) {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > MaxTextFile) {
		return "", fmt.Errorf("%s %s is not a file of up to 1 MiB: name a text file", input, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read %s: %w; check the path", input, err)
	}
	return DecodeText(input, path, content)
}

// DecodeText is ReadTextFile for content that came from elsewhere, such as a commit.
func DecodeText(input, path string, content []byte) (string, error) {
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
