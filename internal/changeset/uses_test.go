package changeset

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"adoagent/internal/config"
	"adoagent/internal/diff"
)

func withContext() config.Review { return config.Review{MaxFileLines: 500, RepositoryContext: true} }

func TestUsesAreOfTheSameThing(t *testing.T) {
	gap := strings.Repeat("\n", 9)
	for name, c := range map[string]struct {
		files            snapshot
		changed, old, to string
		want             []string
	}{
		"a Python function": {snapshot{
			"app/store.py": "def load(path):\n    pass\n",
			"a.py":         "from app.store import (\n    load,\n)\n# load it\nwith load(1) as f:\n    pass\n",
			"b.py":         "import json\nfrom app import store\njson.load(f)\n\nstore.load(2)\n",
			"c.py":         "'''We load(it).'''\nfrom yaml import load\nload(3)\n",
			"d.py":         "from app import store\ndef load():\n    pass\nload()\n", "README.md": "load(4)\n",
		}, "app/store.py", "path", "path, mode", []string{"load a.py:5", "load b.py:5"}},
		"a Go function": {snapshot{
			"go.mod": "module m\n", "a/cart/c.go": "package cart\nfunc Sum(a int) {}\n",
			"a/cart/d.go": "package cart\nvar f = Sum\n", "b/cart/e.go": "package cart\nvar g = Sum(1)\n",
			"m.go": "package m\nimport c \"m/a/cart\"\nvar h = md5.Sum(1)\n\nvar i = c.Sum(1)\n",
			"n.go": "package m\nimport \"m/b/cart\"\nvar j = cart.Sum(1)\n",
		}, "a/cart/c.go", "a int", "a uint", []string{"Sum m.go:5", "Sum a/cart/d.go:2"}},
		"a Go field, further down its own file": {snapshot{
			"c.go": "package c\ntype Job struct {\n\twait int\n}" + gap + "func (j *Job) Run(o Other) {\n\tx = o.wait\n" +
				"\tsleep(j.wait)\n}\n",
		}, "c.go", "wait int", "wait uint", []string{"wait c.go:15"}},
		"a TypeScript constant": {snapshot{
			"src/limits.ts": "export const max = 5\n", "b.ts": "const n = Math.max(1)\nuse(max)\n",
			"a.ts": "import { max } from './src/limits'\nsay('max')\nsay(`${max}`)\n",
		}, "src/limits.ts", "5", "6", []string{"max a.ts:3"}},
		"a C# method": {snapshot{
			"Cart.cs": "namespace Shop;\nclass Cart\n{\n    public virtual int Get(int a)\n    {\n    }\n}\n",
			"A.cs":    "using Shop;\nCart mine = new();\ncache.Get(1);\n\nmine.Get(2);\n",
			"B.cs":    "namespace Shop;\nclass Big : Cart\n{\n    public override int Get(int a)\n    {\n    }\n}\n",
		}, "Cart.cs", "int a", "long a", []string{"Get A.cs:5", "Get B.cs:4"}},
		"a private Java method": {snapshot{
			"A.java": "package p;\nclass A {\n  private int countItems() {\n    return 1;\n  }\n}\n",
			"B.java": "package p;\nclass B {\n  int n = a.countItems();\n}\n",
		}, "A.java", "return 1", "return 2", nil},
		"a PowerShell command": {snapshot{
			"a.psm1": "function Get-Widget {\n  1\n}\n", "b.ps1": "Get-WidgetList\nGet-Widget -All\n",
		}, "a.psm1", "1", "2", []string{"Get-Widget b.ps1:2"}},
		"a configuration key": {snapshot{
			"app.json": "{\n \"Db\": {\n  \"Timeout\": 5\n }\n}\n",
			"A.cs":     "var a = http.Timeout;\nvar b = config[\"Db:Timeout\"];\n// \"Db:Timeout\"\n",
		}, "app.json", "5", "5000", []string{"Timeout A.cs:2"}},
		"a comment": {snapshot{
			"a.py": "def load_order():\n    # one\n    pass\n", "b.py": "from a import load_order\nload_order()\n",
		}, "a.py", "one", "two", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newTestRepo(t)
			base := r.commit(c.files)
			head := r.commit(snapshot{c.changed: strings.Replace(c.files[c.changed], c.old, c.to, 1)})
			change := r.loadWith(base, head, withContext())
			found, err := change.Repository(withContext()).FindUses(t.Context(), change.Parts())
			require.NoError(t, err)
			var got []string
			for _, d := range change.Files[0].Altered {
				for _, use := range found[d].List {
					got = append(got, fmt.Sprintf("%s %s:%d", d.Name, use.Path, use.Lines[0].New))
				}
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestAShortFunctionIsShownWhole(t *testing.T) {
	function := func(name string, lines int) string { return "def " + name + "():\n" + countedLines("    "+name, lines) }
	text := function("short", 30) + function("long", 90)
	edited := strings.NewReplacer("short 15\n", "edited\n", "long 45\n", "edited\n").Replace(text)
	r := newTestRepo(t)
	base, head := r.commit(snapshot{"a.py": text}), r.commit(snapshot{"a.py": edited})
	assert.Len(t, r.loadWith(base, head, withContext()).Files[0].Lines, 32+12)

	tight := r.loadWith(base, head, config.Review{MaxFileLines: 25, RepositoryContext: true}).Files[0]
	assert.Len(t, tight.Lines, 12+12)
	assert.False(t, tight.Limited)

	next := r.commit(snapshot{"a.py": strings.Replace(edited, "short 16\n", "again\n", 1)})
	change := r.loadWith(base, next, withContext())
	parts, err := change.PartsSince(t.Context(), Reviewed{Base: base, Head: head}, withContext())
	require.NoError(t, err)
	assert.Len(t, parts[0].Lines, 12)
	assert.Len(t, parts[0].Altered, 1)
}

func TestAnyTextCanBeReadAsCode(t *testing.T) {
	scraps := rapid.SampledFrom([]string{
		"\n", "\n  ", "\r", `"`, "'", "`", `"""`, `\`, "/*", "*/", "//", "#", "{", "}", "(", ")", "é", ".", " = ",
		"def name", "class Name", "func name", "name", "import ", "const (",
	})
	texts := rapid.Map(rapid.SliceOfN(scraps, 0, 40), func(all []string) string { return strings.Join(all, "") })
	for seed := range 300 {
		before, after := texts.Example(seed), texts.Example(seed+1)
		for _, file := range []string{"a.go", "a.py", "a.ts", "a.cs", "a.ps1"} {
			code := languageOf(file).code(before)
			require.Len(t, code, len(before))
			require.Equal(t, strings.Count(before, "\n"), strings.Count(code, "\n"))
			declarations, _ := altered(file, diff.Compare(diff.Split(before), diff.Split(after)))
			newUseFinder([]Part{{File: &File{}, Altered: declarations}}, nil).read(file, after)
		}
	}
}
