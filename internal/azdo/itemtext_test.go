package azdo

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestLongTextIsReadAsPeopleSeeIt(t *testing.T) {
	const table = "| In | Out |\n|---|---|\n| one<br>two | List<Order> |"
	for name, c := range map[string]struct{ format, stored, want string }{
		"Markdown with a break":        {"markdown", table, table},
		"Markdown that starts as HTML": {"Markdown", "<b>Note</b> Map<K, V>", "<b>Note</b> Map<K, V>"},
		"Markdown as it is stored":     {"markdown", "&gt; `L&lt;A&gt;` &amp; &quot;&#36;5", "> `L<A>` & \"$5"},
		"an entity that was typed":     {"markdown", "Write `&amp;lt;`", "Write `&lt;`"},
		"an address":                   {"markdown", "https://shop.test/?a=1&copy=2", "https://shop.test/?a=1&copy=2"},

		"HTML":                   {"html", "<div>Use <b>List&lt;Order&gt;</b>&nbsp;now</div>", "Use **List<Order>** now"},
		"HTML that shows fences": {"html", "See<br>\n```<br><i>x</i>", "See  \n```  \n*x*"},
		"entities in HTML":       {"html", "<p>&amp;lt; <code>&amp;lt; &lt;</code> a &amp; b</p>", "&lt; `&lt; <` a & b"},
		"HTML without tags":      {"html", "- a &lt; b\n- c", "- a < b\n- c"},
		"a break in an HTML table": {
			"html", "<table><tr><th>In</th><th>Out</th></tr><tr><td>a<br>b</td><td>c</td></tr></table>",
			"| In         | Out |\n|------------|-----|\n| a  <br />b | c   |",
		},

		"unnamed Markdown":         {"", table, table},
		"unnamed type argument":    {"", "Return<br>List<Object>", "Return<br>List<Object>"},
		"unnamed comparison":       {"", "Stop if a<b", "Stop if a<b"},
		"unnamed code":             {"", "Emit `<b>x</b>`", "Emit `<b>x</b>`"},
		"unnamed empty element":    {"", "Render <Cart/> first", "Render <Cart/> first"},
		"unnamed lines after HTML": {"", "<b>Goal</b>\n- a\n- b", "<b>Goal</b>\n- a\n- b"},
		"unnamed HTML":             {"", "<div><div>a</div></div>\n<ul><li>b<li>c</ul>", "a\n\n- b\n- c"},
		"unnamed HTML after text":  {"", "Use <i>this</i><br>now", "Use *this*  \nnow"},
		"unnamed entities":         {"", "List&lt;Order&gt;", "List<Order>"},
	} {
		assert.Equal(t, c.want, storedText{c.stored, c.format}.markdown(), name)
	}
}

func TestAnEarlierTextKeepsItsOwnFormat(t *testing.T) {
	item := WorkItem{}.withText(map[string]storedText{
		fieldDescription: {"converted since", "markdown"}, fieldCriteria: {"<b>kept</b>", "markdown"},
	})
	earlier := item.WithTextOf([]ItemUpdate{
		{fields: map[string]string{fieldDescription: "<div><b>old</b></div>", fieldCriteria: "<b>kept</b>"}},
	})
	assert.Equal(t, "**old**", earlier.Description)
	assert.Equal(t, "<b>kept</b>", earlier.AcceptanceCriteria)
}
