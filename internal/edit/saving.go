package edit

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	byteOrderMark = "\uFEFF"
	// replacement is what a tool that reads UTF-8 writes back for bytes that are not.
	replacement = "\uFFFD"
)

var (
	namesEncoding = regexp.MustCompile(`(?i)\b(utf-?(8|16)\w*|unicode|bom|byte.order.mark|re-?encode|` +
		`file encoding|iconv|code ?page|(windows-|cp)\d{3,4}|iso.?8859|latin-?1|shift.?jis|gbk|fffd)\b|\x{FFFD}`)
	namesLineEnds = regexp.MustCompile(`(?i)\b(cr.?lf|lf|eol|line.?(end(ing)?|break|terminator|feed)s?|` +
		`carriage.returns?|dos2unix|unix2dos|(final|trailing|last) new.?lines?|new.?line at|` +
		`editorconfig|prettier|reformat|formatter)\b`)
	// sparing finds a clause that names something in order to have it left alone.
	sparing = regexp.MustCompile(`(?i)\b(keep|preserv|retain|leave|mind\b|don.t|do not|never|` +
		`without (chang|touch|alter))[^.,;\n]*`)

	errUnrepairable = errors.New("the edit destroyed characters that cannot be put back")
)

// conversion says which sides of the way that a file is saved are meant to change.
type conversion struct{ encoding, lineEnds bool }

func conversionIn(request string) conversion {
	request = sparing.ReplaceAllString(request, "")
	return conversion{namesEncoding.MatchString(request), namesLineEnds.MatchString(request)}
}

// repairer undoes what tools do to a file beside the edit: untouched lines keep their bytes, and the file
// keeps its encoding, its byte-order mark and its line ends. A change of those stands if it is all that
// happened to the file, or if the request speaks of it.
type repairer struct {
	asked conversion
	// resaved lists the files that had been saved in another way altogether.
	resaved []string
}

func (r *repairer) repair(path, before, after string) (string, error) {
	repaired, err := keepSaving(before, after, r.asked)
	if err != nil {
		return "", refusef("the change to %s was not committed, since %w: edit it by hand, or ask first "+
			"for the files concerned to be converted to UTF-8", path, err)
	}
	if wasResaved(after, repaired) {
		r.resaved = append(r.resaved, path)
	}
	return repaired, nil
}

// wasResaved reports whether a repair took back what might have been meant as a conversion.
func wasResaved(after, repaired string) bool {
	if after == repaired || strings.Contains(after, replacement) {
		return false
	}
	return markOf(after) != markOf(repaired) || strings.Contains(after, "\r\n") != strings.Contains(repaired, "\r\n")
}

func keepSaving(before, after string, meant conversion) (string, error) {
	after, err := mendUTF16(before, after)
	if err != nil {
		return "", err
	}
	old, oldIsText := decode(before)
	edited, editedIsText := decode(after)
	if !oldIsText || !editedIsText {
		if !utf8.ValidString(before) && utf8.ValidString(after) && gainsReplacements(before, after) {
			return "", errUnrepairable
		}
		return after, nil
	}
	if old.text != "" && edited.text != "" {
		if edited, err = keepText(old, edited, meant); err != nil {
			return "", err
		}
	}
	// Text that was copied from a file in a legacy code page arrives like this.
	if gainsReplacements(old.text, edited.text) && !strings.Contains(old.text, replacement) && !meant.encoding {
		return "", errUnrepairable
	}
	return edited.encode()
}

func gainsReplacements(before, after string) bool {
	return strings.Count(after, replacement) > strings.Count(before, replacement)
}

func keepText(old, edited savedText, meant conversion) (savedText, error) {
	end := "\n"
	if !strings.Contains(old.text, "\n") && strings.Contains(old.text, "\r") {
		end = "\r"
	}
	before, after := splitLines(old.text, end), splitLines(edited.text, end)
	damaged := gainsReplacements(old.text, edited.text)
	recoded := !damaged && isRecoded(old.text, edited.text)
	onlyConverted := !damaged && slices.EqualFunc(before, after, func(a, b line) bool {
		if !recoded {
			return a.text == b.text
		}
		return foreignRun.ReplaceAllString(a.text, "") == foreignRun.ReplaceAllString(b.text, "")
	})
	if onlyConverted {
		return edited, nil
	}
	if damaged && meant.encoding && slices.Equal(readAsUTF8(before), readAsUTF8(after)) {
		return edited, errUnrepairable // This was a conversion from the wrong encoding.
	}
	if !meant.encoding {
		edited.mark = old.mark
		if recoded && utf8.ValidString(old.text) {
			return edited, errors.New("the edit left bytes in it that are not UTF-8")
		}
	}
	kept := keptLines{before: before, after: after, checkLetters: !recoded || !meant.encoding, keepEnds: !meant.lineEnds}
	var err error
	edited.text, err = kept.join()
	return edited, err
}

// isRecoded reports whether text with letters outside ASCII went from UTF-8 to a legacy code page, or back.
func isRecoded(before, after string) bool {
	return utf8.ValidString(before) != utf8.ValidString(after) && !isASCII(before) && !isASCII(after)
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}
