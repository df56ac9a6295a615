package script

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"adoagent/internal/proc"
)

// machine holds only what a shell needs to start.
func machine() proc.Env {
	return proc.Env(os.Environ()).Without(func(name, _ string) bool {
		return !slices.Contains([]string{"PATH", "PATHEXT", "SYSTEMROOT", "PROGRAMFILES"}, strings.ToUpper(name))
	})
}

func run(t *testing.T, job Job) (Result, string) {
	t.Helper()
	var output []string
	job.Dir = t.TempDir()
	if job.Env == nil {
		job.Env, job.Shell = machine(), "bash"
	}
	job.OnOutput = func(line string) { output = append(output, line) }
	result, err := Run(t.Context(), job)
	require.NoError(t, err)
	return result, strings.Join(output, "|")
}

func TestBash(t *testing.T) {
	const ended = "The shell ended here, so 1 later command(s) did not run."
	for name, c := range map[string]struct {
		text, output string
		failures     []Failure
	}{
		"commas": {
			text: `echo a,b, echo "c, d", (echo e), echo f\, g, echo $(echo h, i) # j, echo k`, output: "a,b|c, d|e|f, g|h, i",
		},
		"commas in lines":  {text: "echo a, b\necho c", output: "a, b|c"},
		"one line block":   {text: "echo a, echo b\n", output: "a|b"},
		"BOM and CRLF":     {text: "\ufeffecho a\r\n\r\n# note\r\necho b \\\r\n c\r\n", output: "a|b c"},
		"state":            {text: "mkdir d\ncd d\nf() { echo ${PWD##*/} $V; }\necho V=1 >a\nsource a\nf", output: "d 1"},
		"compound":         {text: "for i in 1 2; do\n if [ $i = 2 ]\n then echo $i\n fi\ndone", output: "2"},
		"heredocs":         {text: "cat <<A; echo c\nb\nA\ncat <<-'B' | cat\n\t$d\n\tB\necho e", output: "b|c|$d|e"},
		"no final newline": {text: "printf a\nprintf b >&2", output: "a|b"},
		"reads stdin":      {text: "cat\necho a", output: "a"},
		"only a comment":   {text: "# nothing"},
		"goes on":          {text: "(exit 3) # why\necho a", output: "a", failures: []Failure{{"(exit 3)", 3}}},
		"failing pipeline": {text: "false | cat", failures: []Failure{{"false | cat", 1}}},
		"satisfied reader": {text: "yes | head -1", output: "y"},
		"exit":             {text: "exit 4\necho a", output: ended, failures: []Failure{{"exit 4", 4}}},
		"exit 0":           {text: "exit 0\necho a", output: ended},
		"set -e": {
			text: "set -eu\necho a\nfalse\necho b", output: "a|" + ended, failures: []Failure{{"false", 1}},
		},
		"set -x":            {text: "set -x\necho a", output: "+ echo a|a"},
		"redirected shell":  {text: "exec >log 2>&1\nfalse\necho a", failures: []Failure{{"false", 1}}},
		"background writer": {text: "(for i in {1..9}; do sleep .2; echo; done) &\necho a", output: "a"},
	} {
		t.Run(name, func(t *testing.T) {
			result, output := run(t, Job{Text: c.text, EndStrays: true})
			assert.Equal(t, c.output, output)
			assert.Equal(t, c.failures, result.Failures)
		})
	}
}

func TestSyntaxErrorNamesTheLineAndRunsNothing(t *testing.T) {
	result, output := run(t, Job{Text: "echo a\necho 'b\necho c"})
	assert.Empty(t, output)
	require.Len(t, result.Failures, 1)
	assert.Contains(t, result.Failures[0].Command, "echo 'b (syntax error on line 2")
}

func TestStopOnFailure(t *testing.T) {
	var commands []string
	result, output := run(t,
		Job{Text: "echo a, false, echo b", StopOnFailure: true, OnCommand: func(c string) { commands = append(commands, c) }})
	assert.Equal(t, "a", output)
	assert.Equal(t, []string{"echo a", "false"}, commands)
	assert.Equal(t, []Failure{{"false", 1}}, result.Failures)
}

func TestExports(t *testing.T) {
	result, output := run(t, Job{
		Env: append(machine(), "GONE=1", "odd.name=1"), Shell: "bash",
		Text: "set -aux\nexport A=$'x\\n%0A é\\r' EMPTY=\nunset GONE\ncd /\nexport LAST=1; exit",
	})
	assert.ElementsMatch(t, append(machine(), "odd.name=1", "A=x\n%0A é\r", "EMPTY=", "LAST=1"), result.Env)
	assert.NotContains(t, output, "PATH")
}

func TestServerDoesNotDisturbLongExports(t *testing.T) {
	result, _ := run(t, Job{EndStrays: true, Text: "while :; do echo noise; done &\nexport A=$(printf %0100000d 0)"})
	assert.True(t, result.Env.Get("A") == strings.Repeat("0", 100000))
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, Job{Text: "sleep 60", Env: os.Environ(), OnCommand: func(string) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestSplitWithoutBash(t *testing.T) {
	texts := func(sh shell, text string) (list []string) {
		commands, _ := sh.split(text)
		for _, c := range commands {
			list = append(list, c.text)
		}
		return list
	}
	assert.Equal(t, []string{"a 'b, c'", "f (1, 2)"}, texts(powerShell(""), "a 'b, c', f (1, 2)"))
	assert.Equal(t, []string{"if (1) { # it's\n a\n}\nelse { b }", "c |\n d `\n e"},
		texts(powerShell(""), "# x\nif (1) { # it's\n a\n}\nelse { b }\nc |\n d `\n e"))
	assert.Equal(t, []string{"if exist a (\n b\n)", "echo it's"}, texts(cmdShell(""), "if exist a (\n b\n)\necho it's"))
}

func TestPowerShell(t *testing.T) {
	if _, err := proc.Env(os.Environ()).LookPath("pwsh"); err != nil {
		t.Skip("pwsh is not on PATH")
	}
	result, output := run(t, Job{
		Env: proc.Env(os.Environ()).With("POWERSHELL_TELEMETRY_OPTOUT", "1"), Shell: "pwsh",
		Text: "$env:A = \"é`n%\"\n$v = 'b'\npwsh -NoProfile -c 'exit 3'\nthrow 'no'\nif ($v) {\n echo $v\n}\nexit 4",
	})
	assert.Equal(t, "no|b", output)
	assert.Equal(t, "é\n%", result.Env.Get("A"))
	assert.Equal(t, []Failure{{"pwsh -NoProfile -c 'exit 3'", 3}, {"throw 'no'", 1}, {"exit 4", 4}}, result.Failures)
}

func TestWhatWindowsPeopleType(t *testing.T) {
	if runtime.GOOS != windows {
		t.Skip("it needs Git's bash, PowerShell and cmd")
	}
	for _, job := range []Job{
		{Text: `git config --file a b.c src\App/m, git config --file a b.c`},
		{Text: "git config --file a b.c /m, echo \"src\\\\App$(git config --file a b.c)\""},
		{Text: "set V=App\necho src\\%V%/m", Shell: "cmd"},
	} {
		job.Env = os.Environ()
		result, output := run(t, job)
		assert.Empty(t, result.Failures, job.Text)
		assert.Equal(t, `src\App/m`, output, job.Text)
	}
}
