package edit

import (
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

const (
	littleEndianMark = "\xFF\xFE"
	bigEndianMark    = "\xFE\xFF"
)

var errBrokenUTF16 = errors.New("it is saved as UTF-16, and the edit did not write that")

// savedText is a file's text and its byte-order mark. The text is UTF-8, or the bytes of a legacy code page.
type savedText struct{ mark, text string }

func markOf(content string) string {
	for _, mark := range []string{byteOrderMark, littleEndianMark, bigEndianMark} {
		if strings.HasPrefix(content, mark) {
			return mark
		}
	}
	return ""
}

// utf16Of is nil for a mark that is not of UTF-16.
func utf16Of(mark string) encoding.Encoding {
	switch mark {
	case littleEndianMark:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bigEndianMark:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}

// decode takes for binary what holds a NUL, or would not be saved again as the same bytes.
func decode(content string) (saved savedText, isText bool) {
	saved.mark = markOf(content)
	saved.text = content[len(saved.mark):]
	if utf16 := utf16Of(saved.mark); utf16 != nil {
		saved.text, _ = utf16.NewDecoder().String(saved.text) // It replaces what it cannot read.
		if again, _ := saved.encode(); again != content {
			return saved, false
		}
	}
	return saved, !strings.Contains(saved.text, "\x00")
}

func (s savedText) encode() (string, error) {
	utf16 := utf16Of(s.mark)
	if utf16 == nil {
		return s.mark + s.text, nil
	} else if !utf8.ValidString(s.text) {
		return "", errBrokenUTF16
	}
	encoded, err := utf16.NewEncoder().String(s.text)
	return s.mark + encoded, err
}

// mendUTF16 gives a UTF-16 file back its bytes, after a tool has treated it as UTF-8.
func mendUTF16(before, after string) (string, error) {
	if utf16Of(markOf(before)) == nil {
		return after, nil
	}
	old, wasText := decode(before)
	if !wasText {
		return after, nil
	}
	appended, grew := strings.CutPrefix(after, before)
	if grew && strings.HasSuffix(appended, "\n") && !strings.Contains(appended, "\x00") {
		return savedText{old.mark, old.text + appended}.encode()
	}
	if !strings.HasPrefix(after, replacement) {
		if _, isText := decode(after); !isText && markOf(after) == old.mark {
			return "", errBrokenUTF16
		}
		return after, nil
	}
	after, err := keptLines{before: splitLines(before, "\n"), after: splitLines(after, "\n"), checkLetters: true}.join()
	mended, isText := decode(after)
	if err != nil || !isText || mended.mark != old.mark {
		return "", errBrokenUTF16
	}
	// Two bytes of ASCII that were put in read as one character from far up in Unicode.
	had := map[rune]bool{}
	for _, r := range old.text {
		had[r] = true
	}
	if strings.ContainsFunc(mended.text, func(r rune) bool { return r >= utf8.RuneSelf && !had[r] }) {
		return "", errBrokenUTF16
	}
	return after, nil
}

// asUTF8 is a text as the Copilot CLI's tools read it.
func asUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	read, _ := unicode.UTF8.NewDecoder().String(text) // It replaces what it cannot read.
	return read
}
