package edit

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func utf16LE(text string) string {
	encoded, _ := savedText{littleEndianMark, text}.encode()
	return encoded
}

func TestRepair(t *testing.T) {
	const (
		size  = "Gr\xf6\xdfe"      // Größe in Windows-1252
		total = "\x8d\x87\x8c\x76" // 合計 in Shift-JIS
	)
	// In after, ? stands for U+FFFD. Without want, the edit stands as it is.
	for name, test := range map[string]struct{ request, before, after, want, fails string }{
		"Windows-1252": {
			before: "// " + size + "\na=1\n", after: "// Gr??e\na=2\n", want: "// " + size + "\na=2\n",
		},
		"Shift-JIS": {
			before: total + " \xe3\x81x\r\na=1\r\n", after: "???v ?x\r\na=2\r\n", want: total + " \xe3\x81x\r\na=2\r\n",
		},
		"on the edited line": {
			before: "a=1 // \xe4 \xf6\n", after: "a=2\nb=3 // ? ?\n", want: "a=2\nb=3 // \xe4 \xf6\n",
		},
		"one of two words stays": {
			before: "\xe4 " + size + "\n", after: "maxGr??e\n", want: "max" + size + "\n",
		},
		"a moved line": {
			before: size + "\na\nb\nc\n", after: "a\nb\nc\nGr??e\n", want: "a\nb\nc\n" + size + "\n",
		},
		"a deleted line":      {before: "\xe4\na\n\xf6\nb\n", after: "?\na\nb\n", want: "\xe4\na\nb\n"},
		"written in its page": {before: "\xe4\na\n", after: "\xf6\nb \xfc\n"},
		"real U+FFFD beside it": {
			before: "\uFFFD a\n\xe4\nb\n", after: "? a\n?\nc\n", want: "\uFFFD a\n\xe4\nc\n",
		},
		"UTF-8 with a stray":   {before: "é\n\xe4\n", after: "é\n?\nü\n", want: "é\n\xe4\nü\n"},
		"which line went":      {before: "\xe4\n\xf6\nb\n", after: "?\nb\n", fails: "cannot be put back"},
		"which word went":      {before: "a \xe4 \xf6\n", after: "a ?\n", fails: "cannot be put back"},
		"new letters":          {before: size + "\n", after: "Gr??e\nHöhe\n", fails: "legacy code page"},
		"retyped letters":      {before: size + "\na\n", after: "Größe\nb\n", fails: "legacy code page"},
		"copied to a new file": {after: "Gr??e\n", fails: "cannot be put back"},
		"saved in a code page": {before: "Größe\na\n", after: size + "\nb\n", fails: "not UTF-8"},
		"a binary file":        {before: "\x00\x89a", after: "\x00?b", fails: "cannot be put back"},
		"a new binary file":    {before: "\x00\x89a\r\n", after: "\x00\x90b\n"},

		"rewritten": {before: "\uFEFFa\r\nb\r\n", after: "a\nc\nd", want: "\uFEFFa\r\nc\r\nd\r\n"},
		"mixed line ends": {
			before: "a\r\nb\nc\r\nd\n", after: "a\nb\nC\nc2\nd\n", want: "a\r\nb\nC\r\nc2\r\nd\n",
		},
		"lone CR":            {before: "a\rb\r", after: "a\nx\rb\r", want: "a\rx\rb\r"},
		"CR inside a line":   {before: "a\rb\nc\n", after: "a\rb\nd\n"},
		"no final newline":   {before: "a\r\nb", after: "x\na\nb\nc\n", want: "x\r\na\r\nb\r\nc"},
		"the last line goes": {before: "a\nb", after: "a\n", want: "a"},
		"gains CRLF and BOM": {before: "a\nb\n", after: "\uFEFFa\r\nc\r\n", want: "a\nc\n"},
		"emptied":            {before: "a\r\n", after: ""},

		"UTF-16 by the edit tool": {
			before: utf16LE("ä=1\r\n"), after: "???\x00=\x002\x00\r\x00\n\x00", want: utf16LE("ä=2\r\n"),
		},
		"UTF-16 out of step": {
			before: utf16LE("a=1\n"), after: "??a\x00=\x0012\x00\n\x00", fails: "UTF-16",
		},
		"UTF-16 with ASCII in it": {
			before: utf16LE("a=1\n"), after: "??a\x00=\x00123\x00\n\x00", fails: "UTF-16",
		},
		"UTF-16 rewritten": {
			before: utf16LE("ä\r\nb\r\n"), after: "ä\n合\n", want: utf16LE("ä\r\n合\r\n"),
		},
		"UTF-16 appended to": {
			before: utf16LE("a\r\n"), after: utf16LE("a\r\n") + "b\n", want: utf16LE("a\r\nb\r\n"),
		},
		"UTF-16 edited well": {before: utf16LE("a\r\n"), after: utf16LE("合\r\n")},
		"saved as UTF-16":    {before: "a\n", after: utf16LE("a\r\nb\r\n"), want: "a\nb\n"},

		"only the line ends":    {before: "a\r\nb", after: "a\nb\n"},
		"only the mark":         {before: "\uFEFFa\n", after: "a\n"},
		"only from a code page": {before: size + " " + total + "\n", after: "Größe 合計\n"},
		"only from UTF-16":      {before: utf16LE("ä\n"), after: "ä\n"},
		"line ends and an edit": {
			request: "Use LF, and fix b", before: "\uFEFFa\r\nb\r\n", after: "a\nc\n", want: "\uFEFFa\nc\n",
		},
		"encoding and an edit": {
			request: "convert to UTF-8, fix a", before: size + "\r\na\r\n", after: "Größe\nb\n", want: "Größe\r\nb\r\n",
		},
		"named to be left alone": {
			request: "Fix b, and keep the CRLF", before: "a\r\nb\r\n", after: "a\nc\n", want: "a\r\nc\r\n",
		},
		"a conversion gone bad": {
			request: "convert to UTF-8", before: size + "\na\n", after: "Gr??e\na\n", fails: "cannot be put back",
		},
	} {
		t.Run(name, func(t *testing.T) {
			after := strings.ReplaceAll(test.after, "?", replacement)
			repairs := repairer{asked: conversionIn(test.request)}
			got, err := repairs.repair("src/f.c", test.before, after)
			if test.fails != "" {
				require.ErrorContains(t, err, test.fails)
				assert.ErrorContains(t, err, "src/f.c")
				return
			}
			require.NoError(t, err)
			if test.want == "" {
				test.want = after
			}
			assert.Equal(t, []byte(test.want), []byte(got))
		})
	}
}

func TestAnEditOfOneLineChangesNoOtherByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "v", " ", "\\", "\n", "\r\n", "\r", "é", "\xe4", "\x8d\x87", "\xe3\x81", "\xf0\x9f", replacement}
	text := func() (text string) {
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5_000 {
		head, tail := text(), text()
		got, err := keepSaving(head+" 1 "+tail, asUTF8(head+" 2 "+tail), conversion{})
		require.NoError(t, err, "%q %q", head, tail)
		require.Equal(t, []byte(head+" 2 "+tail), []byte(got), "%q %q", head, tail)

		// Whatever else is written, no U+FFFD gets into a file that had none.
		before, after := text(), text()
		if got, err := keepSaving(before, after, conversion{}); err == nil && !strings.Contains(before, replacement) {
			require.NotContains(t, got, replacement, "%q %q", before, after)
		}
	}
}
