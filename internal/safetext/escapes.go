package safetext

import (
	"encoding/hex"
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped undoes one layer of backslash escapes, entities and percent-encoding. Programs differ in
// which characters they escape, and a log mixes their output, so no one format's decoder will do.
func unescaped(text string) view {
	return rewritten(text, `\&%`, func(rest string) (string, int) {
		switch {
		case len(rest) < 2:
			return "", 0
		case rest[0] == '&':
			return entity(rest)
		case rest[0] == '%':
			return percent(rest)
		}
		return backslash(rest)
	})
}

func entity(text string) (string, int) {
	const longest = len("&DiacriticalGrave;")
	name := text[:strings.IndexByte(text[:min(len(text), longest)], ';')+1]
	if plain := html.UnescapeString(name); utf8.RuneCountInString(plain) == 1 {
		return plain, len(name)
	}
	return "", 0
}

func percent(text string) (string, int) {
	if decoded, err := hex.DecodeString(text[1:min(len(text), 3)]); err == nil {
		return string(decoded), 3
	}
	return "", 0
}

func backslash(text string) (string, int) {
	if c := text[1]; ' ' <= c && c <= '~' && !isAlphanumeric(c) {
		return text[1:2], 2
	}
	if unit, found := utf16Unit(text); found && utf16.IsSurrogate(unit) {
		if second, found := utf16Unit(text[6:]); found {
			return string(utf16.DecodeRune(unit, second)), 12
		}
	}
	char, isRune, rest, err := strconv.UnquoteChar(text, 0)
	if err != nil {
		return "", 0
	} else if isRune || char < utf8.RuneSelf {
		return string(char), len(text) - len(rest)
	}
	// C and shells write the bytes of UTF-8 in this way, but Python and YAML a letter of Latin-1.
	encoded := []byte{byte(char)}
	for after := rest; !utf8.FullRune(encoded) && strings.HasPrefix(after, `\`); {
		var next rune
		if next, _, after, err = strconv.UnquoteChar(after, 0); err != nil {
			break
		}
		if encoded = append(encoded, byte(next)); utf8.Valid(encoded) {
			return string(encoded), len(text) - len(after)
		}
	}
	return string(char), len(text) - len(rest)
}

func utf16Unit(text string) (unit rune, found bool) {
	if len(text) < 6 || !strings.HasPrefix(text, `\u`) {
		return 0, false
	}
	number, err := strconv.ParseUint(text[2:6], 16, 16)
	return rune(number), err == nil
}
