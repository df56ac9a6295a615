package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// Value is an input's type: how the manifest shows it, and how its text is read.
type Value struct {
	Kind    string
	Options []string
	set     func(text string) error
	// get gives the value in one spelling, however it was typed.
	get func() string
}

// valueIn is a value that is kept in a field.
func valueIn[T any](field *T, kind string, set func(text string) error) Value {
	return Value{Kind: kind, set: set, get: func() string {
		text, _ := json.Marshal(*field) // Every field is a plain value.
		return string(text)
	}}
}

var (
	undefinedMacro = regexp.MustCompile(`^\$\([\w.\- ]+\)$`)
	groupedDigits  = regexp.MustCompile(`^\d{1,3}([,_ ]\d{3})+$`)
	notDigit       = regexp.MustCompile(`\D`)
)

func line(field *string) Value {
	return valueIn(field, "string", func(text string) error { *field = text; return nil })
}

func lines(field *string) Value {
	return valueIn(field, "multiLine", line(field).set)
}

func file(field *string) Value {
	return valueIn(field, "filePath", line(field).set)
}

// id takes a number also as people copy it from a page: !12 or #12.
func id(field *int) Value {
	return valueIn(field, "string", func(text string) error { return number(field, 0).set(strings.TrimLeft(text, "!#")) })
}

func boolean(field *bool) Value {
	return valueIn(field, "boolean", func(text string) error {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			*field = true
		case "false", "no", "off", "0", "":
			*field = false
		default:
			return errors.New("use true or false")
		}
		return nil
	})
}

// number leaves the field zero for an empty text.
func number(field *int, least int) Value {
	return valueIn(field, "string", func(text string) error {
		if text == "" {
			return nil
		}
		if groupedDigits.MatchString(text) {
			text = notDigit.ReplaceAllString(text, "")
		}
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || int(n) < least {
			return fmt.Errorf("use a whole number from %d", least)
		}
		*field = int(n)
		return nil
	})
}

func minutes(field *time.Duration) Value {
	const week = 7 * 24 * 60
	return valueIn(field, "string", func(text string) error {
		if text == "" {
			return nil
		}
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || !(n > 0 && n <= week) {
			return fmt.Errorf("use a number of minutes above 0 and up to %d, such as 15 or 0.5", week)
		}
		*field = time.Duration(n * float64(time.Minute))
		return nil
	})
}

func choice(field *string, options ...string) Value {
	value := valueIn(field, "pickList", func(text string) error {
		at := slices.IndexFunc(options, func(option string) bool { return strings.EqualFold(option, text) })
		if at < 0 {
			return errors.New("use one of " + strings.Join(options, ", "))
		}
		*field = options[at]
		return nil
	})
	value.Options = options
	return value
}

func list(field *[]string) Value {
	return valueIn(field, "multiLine", func(text string) error {
		*field = nil
		for _, item := range splitList(text) {
			if item = strings.Trim(strings.TrimPrefix(strings.TrimSpace(item), "- "), ` "'`); item != "" {
				*field = append(*field, item)
			}
		}
		return nil
	})
}

// splitList splits at line ends, commas and semicolons, but not inside the braces of a glob.
func splitList(text string) (items []string) {
	depth, start := 0, 0
	for at, r := range text {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth--
		case r == '\n', depth <= 0 && strings.ContainsRune(",;，、", r):
			items, start, depth = append(items, text[start:at]), at+utf8.RuneLen(r), 0
		}
	}
	return append(items, text[start:])
}

func address(field *string) Value {
	return valueIn(field, "string", func(text string) error {
		parsed, err := url.Parse(text)
		if text != "" && (err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https") {
			return errors.New("use a full address that starts with https:// or http://")
		}
		*field = strings.TrimRight(text, "/")
		return nil
	})
}

func matching(field *string, pattern, remedy string) Value {
	return valueIn(field, "string", func(text string) error {
		if text != "" && !regexp.MustCompile(pattern).MatchString(text) {
			return errors.New(remedy)
		}
		*field = text
		return nil
	})
}

func token(field *string) Value {
	return matching(field, `^[ -~]+$`, "paste it again, on one line and without other characters")
}

// threshold takes "false" too, which is what YAML makes of an unquoted off.
func threshold(field *Severity) Value {
	value := choice((*string)(field), append([]string{off}, Severities()...)...)
	choose := value.set
	value.set = func(text string) error {
		if strings.EqualFold(text, "false") || strings.EqualFold(text, "none") {
			text = off
		}
		return choose(text)
	}
	return value
}

func temperature(field **float64) Value {
	return valueIn(field, "string", func(text string) error {
		if text == "" {
			return nil
		}
		// Below 2, a comma can only be a decimal one.
		value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if err != nil || !(value >= 0 && value <= 2) {
			return errors.New("use a number from 0 to 2, or leave it empty")
		}
		*field = &value
		return nil
	})
}

// globs reads patterns as .gitignore does, into ones that match a whole path.
func globs(field *[]string) Value {
	return valueIn(field, "multiLine", func(text string) error {
		err := list(field).set(text)
		for i, typed := range *field {
			pattern := strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(typed, `\`, "/")), "/")
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			if !doublestar.ValidatePattern(pattern) || strings.HasPrefix(typed, "!") {
				return fmt.Errorf("%q is not a glob: use forms such as docs/, *.min.js or src/**/*.cs, without negation", typed)
			}
			(*field)[i] = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
		}
		return err
	})
}

// branch makes a full ref name.
func branch(field *string) Value {
	return valueIn(field, "string", func(text string) error {
		if strings.ContainsAny(text, " ~^:?*[\\") {
			return errors.New("use the name of a branch, such as main")
		}
		if *field = text; text != "" {
			*field = "refs/heads/" + strings.TrimPrefix(text, "refs/heads/")
		}
		return nil
	})
}

func duration(field *time.Duration, least time.Duration) Value {
	return valueIn(field, "string", func(text string) (err error) {
		*field, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		if err != nil || *field < least {
			return errors.New("use a time with its unit, such as 30s, 5m or 1h")
		}
		return nil
	})
}
