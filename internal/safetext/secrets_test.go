package safetext

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

func knowing(value string) *Secrets {
	secrets := &Secrets{}
	secrets.Add("KEY", value)
	return secrets
}

func isBlocked(secrets *Secrets, file string) bool {
	_, found := secrets.Added([]byte(file), func() []byte { return nil })
	return found
}

func wrap(text string, width int, lineBreak string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, lineBreak)
}

func TestASecretIsKnownHoweverItIsEscaped(t *testing.T) {
	secrets := knowing(`p"a's <&$/\é😀+`)
	for format, text := range map[string]string{
		"JSON":             `p\"a's <&$/\\é😀+`,
		"JSON of PHP":      `p\"a's <&$\/\\\u00e9\ud83d\ude00+`,
		"JSON of .NET":     `p\u0022a\u0027s \u003C\u0026$/\\\u00E9\uD83D\uDE00\u002B`,
		"JSON in JSON":     `p\\\"a's <&$/\\\\é😀+`,
		"XML":              `p&quot;a&apos;s &lt;&amp;$/\é😀+`,
		"HTML":             `p&#34;a&#x27;s &lt;&amp;$&#x2F;&#92;&eacute;&#128512;+`,
		"YAML single":      `p"a''s <&$/\é😀+`,
		"YAML double":      `p\"a's <&$/\\\xE9\U0001F600+`,
		"CSV":              `p""a's <&$/\é😀+`,
		"shell single":     `p"a'\''s <&$/\é😀+`,
		"shlex":            `p"a'"'"'s <&$/\é😀+`,
		"printf %q":        `p\"a\'s\ \<\&\$/\\é😀+`,
		"PowerShell":       "p`\"a's <&`$/\\é😀+",
		"C":                `p\"a's <&$/\\\303\251\360\237\230\200+`,
		"Python bytes":     `p"a\'s <&$/\\\xc3\xa9\xf0\x9f\x98\x80+`,
		"URL":              `p%22a's%20%3c%26%24/%5c%c3%a9%f0%9f%98%80%2b`,
		"form":             `p%22a%27s+%3c%26%24%2f%5C%C3%A9%F0%9F%98%80%2B`,
		"URL in a URL":     `p%2522a's%2520%253C%2526$/%255Cé😀%252B`,
		"hex":              `7022612773203c26242f5cc3a9f09f98802b`,
		"hex with hyphens": `70-22-61-27-73-20-3C-26-24-2F-5C-C3-A9-F0-9F-98-80-2B`,
	} {
		assert.Equal(t, "a%20b\\n: (***) &amp;", secrets.Mask("a%20b\\n: ("+text+") &amp;"), format)
		assert.True(t, isBlocked(secrets, "key = ("+text+")\n"), format)
	}
	assert.True(t, isBlocked(knowing(`pass"word`), "\xff\xfep\x00a\x00s\x00s\x00\\\x00\"\x00w\x00o\x00r\x00d\x00"))
}

func TestAnySecretIsKnownAfterTheUsualEncoders(t *testing.T) {
	inJSON := func(text string) string { quoted, _ := json.Marshal(text); return string(quoted) }
	encoders := []func(string) string{inJSON, strconv.QuoteToASCII, html.EscapeString, url.QueryEscape, url.PathEscape}
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[G-M]{3}[an41u;#"'\\%&<+/ é😀]{0,8}[G-M]{3}`).Draw(t, "value")
		text := rapid.SampledFrom(encoders).Draw(t, "encoder")("(" + value + ")")
		require.NotRegexp(t, `[G-M]`, knowing(value).Mask(text))
		require.True(t, isBlocked(knowing(value), text))
	})
}

func TestASecretIsKnownInBase64AtAnyPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[!-~]{6,90}`).Draw(t, "value")
		around := rapid.StringMatching(`[a-z:]{0,70}`)
		alphabet := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "alphabet")
		before := around.Draw(t, "before")
		digits := alphabet.EncodeToString([]byte(before + value + around.Draw(t, "after")))
		lineBreak := rapid.SampledFrom([]string{"", "\n", "\r\n    ", `\n`}).Draw(t, "line break")
		text := "Basic " + wrap(digits, rapid.SampledFrom([]int{64, 70, 76}).Draw(t, "width"), lineBreak) + " sent"

		require.True(t, isBlocked(knowing(value), text))
		got := knowing(value).Mask(text)
		require.Regexp(t, `(?s)^Basic .*\*\*\*.* sent$`, got)
		shown := len(strings.NewReplacer(lineBreak, "", "***", "").Replace(got)) - len("Basic  sent")
		require.LessOrEqual(t, shown, len(digits)-len(value)*8/6)
	})
}

func TestAWrappedSecretIsMaskedLineByLine(t *testing.T) {
	value := "tok-" + strings.Repeat("0123456789abcdefghijklmnopqrstuvwxyz", 3)
	data := []byte(strings.Repeat(".", 8) + value)
	secrets := knowing(value)
	for _, output := range []string{
		wrap(base64.StdEncoding.EncodeToString(data), 64, "\n"), wrap(base64.URLEncoding.EncodeToString(data), 70, "\n"),
		wrap(hex.EncodeToString(data), 60, "\n"), wrap(fmt.Sprintf("% x", data), 48, "\n"), hex.Dump(data),
		"00000000: 2e2e 2e2e 2e2e 2e2e 746f 6b2d 3031 3233  ........tok-0123",
	} {
		for line := range strings.Lines(output) {
			assert.Equal(t, "***", strings.TrimSpace(secrets.Mask(line)), line)
		}
	}
}

func TestInnocentTextIsLeftAlone(t *testing.T) {
	secrets := knowing(`correct"horse`)
	other := []byte(strings.Repeat("a correct answer about a house. ", 9))
	for _, text := range []string{
		`correct horse, correct\"house, 100% &amp; \u00e9 \ud83d \`, "correct\"\nhorse",
		"Building\nhorse\n", hex.Dump(other[:32]),
		wrap(base64.StdEncoding.EncodeToString(other[:96]), 76, "\n"), "87ffd49c3269db088db717327421ef90044582f5",
	} {
		assert.Equal(t, text, secrets.Mask(text))
		assert.False(t, isBlocked(secrets, text), text)
	}
}

func FuzzMask(f *testing.F) {
	f.Add(`a"b\n%41&lt;`, "x\\303\\251 %2 &#x1F600; \\ud83d\n  YWJj\n")
	f.Fuzz(func(t *testing.T, value, text string) {
		if value = strings.TrimSpace(value); len(value) >= shortestMasked && !strings.Contains(value, "*") {
			require.NotContains(t, knowing(value).Mask(text+value+text), value)
		}
	})
}

func BenchmarkMaskALog(b *testing.B) {
	var secrets Secrets
	for i := range 20 {
		secrets.Add("KEY", fmt.Sprintf("%d-correct-horse-battery-%[1]d", i))
	}
	const line = `12:00:01 INFO GET /api/orders?page=2&size=50 answered {\"count\":17} from src/orders/handler.go` + "\n"
	b.SetBytes(int64(len(line)))
	for b.Loop() {
		secrets.Mask(line)
	}
}
