package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"adoagent/internal/safetext"
)

const maxNesting = 50

const (
	// jsonGap is white space and comments.
	jsonGap = `(?:\s|(?://|#)[^\n]*(?:\n|$)|/\*(?s:.*?)(?:\*/|$))*`
	// spacedGap is for the text after a quote, where a "#" or a "//" more likely starts quoted code.
	spacedGap = `(?:\s` + jsonGap + `)?`
	quotedKey = `(?:"[^"\n]*"|'[^'\n]*')\s*:`
	// lookAhead is how much text decides whether a quote ends its string.
	lookAhead = 1_000
)

var (
	errEndsEarly = errors.New("its JSON ends too early")
	errTooDeep   = errors.New("its JSON is nested too deeply")

	leadingGap = regexp.MustCompile(`^` + jsonGap)
	bareWord   = regexp.MustCompile(`^[\pL\d_$.+-]+`)
	goodEscape = regexp.MustCompile(`^\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})`)
	// These say what may follow a string in an object, in the outermost object, and in a list.
	endsField = regexp.MustCompile(`^` + spacedGap + `(?:` +
		`,` + jsonGap + `(?:` + quotedKey + `|\w+\s*:|\})|` + // the next field
		`\n\s*` + quotedKey + `|` + // the same, with its comma missing
		`\}` + jsonGap + `(?:,` + jsonGap + `)?(?:[\]}{]|` + quotedKey + `|\w+\s*:))`) // the object's end
	endsOutermost = regexp.MustCompile(`^` + spacedGap + `\}`)
	endsEntry     = regexp.MustCompile(`^` + spacedGap + `[,\]]`)
	// swallowedKey shows that a string has lost its closing quote, and runs on into other findings.
	swallowedKey = regexp.MustCompile(`^["'](?:findings|severity|title|confirmed)["']\s*:`)
)

// repairer rewrites JSON as models get it wrong: with comments, trailing or missing commas, single
// quotes, bare words, Python's literals, and raw line breaks, quotes and backslashes in strings.
// Unlike the libraries for this, it closes nothing that was left open, so a part never passes for the whole.
type repairer struct {
	rest string
	out  strings.Builder
}

// readJSON reads the value that a text starts with. It also says how far it got, which after an
// error is where the fault is.
func readJSON(text string) (raw json.RawMessage, length int, err error) {
	if json.NewDecoder(strings.NewReader(text)).Decode(&raw) == nil {
		return raw, len(raw), nil
	}
	r := repairer{rest: text}
	err = r.value(0, func(string) bool { return true })
	return json.RawMessage(r.out.String()), len(text) - len(r.rest), err
}

func (r *repairer) skipGap() { r.rest = r.rest[len(leadingGap.FindString(r.rest)):] }

// take skips a token, if it comes next.
func (r *repairer) take(token string) (found bool) {
	r.skipGap()
	r.rest, found = strings.CutPrefix(r.rest, token)
	return found
}

func (r *repairer) unexpected() error {
	if r.rest == "" {
		return errEndsEarly
	}
	return fmt.Errorf("its JSON is not valid at %q", safetext.Head(r.rest, 20))
}

func (r *repairer) atQuote() bool {
	return strings.HasPrefix(r.rest, `"`) || strings.HasPrefix(r.rest, "'")
}

// value takes a test of whether a string may end before a given text.
func (r *repairer) value(depth int, mayEnd func(after string) bool) error {
	switch {
	case depth > maxNesting:
		return errTooDeep
	case r.take("{"):
		return r.members("{", "}", func() error { return r.field(depth) })
	case r.take("["):
		return r.members("[", "]", func() error { return r.value(depth+1, endsEntry.MatchString) })
	case r.atQuote():
		return r.quoted(mayEnd)
	}
	word := bareWord.FindString(r.rest)
	r.rest = r.rest[len(word):]
	switch {
	case word == "":
		return r.unexpected()
	case word == "True" || word == "False":
		word = strings.ToLower(word)
	case word == "None" || word == "undefined":
		word = "null"
	case !json.Valid([]byte(word)):
		word = `"` + word + `"`
	}
	r.out.WriteString(word)
	return nil
}

func (r *repairer) members(opening, closing string, member func() error) error {
	r.out.WriteString(opening)
	for first := true; !r.take(closing); first = false {
		if !first {
			r.out.WriteByte(',')
		}
		if err := member(); err != nil {
			return err
		}
		if r.take(",") {
			continue
		}
		// A comma may be missing only where a new member plainly starts.
		startsMember := r.atQuote() || strings.HasPrefix(r.rest, "{")
		if !startsMember && !strings.HasPrefix(r.rest, closing) {
			return r.unexpected()
		}
	}
	r.out.WriteString(closing)
	return nil
}

func (r *repairer) field(depth int) error {
	if word := bareWord.FindString(r.rest); word != "" {
		r.out.WriteString(strconv.Quote(word))
		r.rest = r.rest[len(word):]
	} else if !r.atQuote() {
		return r.unexpected()
	} else if err := r.quoted(func(string) bool { return true }); err != nil {
		return err
	}
	if !r.take(":") {
		return r.unexpected()
	}
	r.out.WriteByte(':')
	return r.value(depth+1, func(after string) bool {
		return endsField.MatchString(after) || depth == 0 && endsOutermost.MatchString(after)
	})
}

func (r *repairer) quoted(mayEnd func(after string) bool) error {
	quote, text := r.rest[0], r.rest[1:]
	r.out.WriteByte('"')
	for i := 0; i < len(text); i++ {
		switch c, ahead := text[i], text[i:min(len(text), i+lookAhead)]; {
		case c == quote && mayEnd(ahead[1:]):
			r.out.WriteByte('"')
			r.rest = text[i+1:]
			return nil
		case c == quote && swallowedKey.MatchString(ahead):
			r.rest = text[i+len(swallowedKey.FindString(ahead)):]
			return errors.New("a string in its JSON is not closed")
		case strings.HasPrefix(ahead, `\'`):
			r.out.WriteByte('\'')
			i++
		case c == '\\' && goodEscape.MatchString(ahead):
			r.out.WriteString(ahead[:2])
			i++
		case c == '\\' || c == '"' || c < ' ':
			fmt.Fprintf(&r.out, `\u%04x`, c)
		default:
			r.out.WriteByte(c)
		}
	}
	r.rest = ""
	return errEndsEarly
}
