// Command eval measures the reviews of an adoagent binary on a list of commits. docs/quality.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/parallel"
	"adoagent/internal/proc"
)

const usage = `Usage:
  eval review [flags] -- [flags of adoagent review]   review each case that has no complete review yet
  eval judge  [flags] -- [the judge's model flags]    have a second model judge the findings
  eval table  [flags]                                 print the results so far
  eval verify [flags] -- [flags of adoagent review]   put planted findings through verification

`

// Exit codes.
const (
	exitOK = iota
	exitSomeFailed
	exitUsage
)

var errSomeFailed = errors.New("some cases have no result: mend the causes above, and run the same command again")

// evaluation is one run of the tool.
type evaluation struct {
	casesFile, plantedFile, from, binary string
	only                                 []string
	jobs                                 int
	// modelFlags are the arguments after "--".
	modelFlags []string

	results results
	env     proc.Env
	stdout  io.Writer
	log     *host.Host
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Environ(), os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, env proc.Env, stdout, stderr io.Writer) int {
	e := &evaluation{env: env, stdout: stdout, log: host.Terminal(stderr)}
	e.log.Command = config.ReviewCommand
	command, err := e.parse(args)
	if err == nil {
		err = e.do(ctx, command)
	}
	if err == nil || errors.Is(err, pflag.ErrHelp) {
		return exitOK
	}
	e.log.Error(err)
	if errors.Is(err, errSomeFailed) {
		return exitSomeFailed
	}
	return exitUsage
}

func (e *evaluation) parse(args []string) (command string, err error) {
	flags := pflag.NewFlagSet("eval", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.Usage = func() { fmt.Fprint(e.stdout, usage, flags.FlagUsages()) }
	flags.StringVar(&e.casesFile, "cases", "", "The `FILE` of cases.")
	flags.StringVar(&e.results.dir, "out", "bin/eval-results", "The `FOLDER` for the results.")
	flags.StringSliceVar(&e.only, "only", nil, "The `IDS` of the only cases to take, with commas.")
	flags.IntVar(&e.jobs, "jobs", 2, "How many cases run at once.")
	flags.StringVar(&e.from, "from", "", "The base `ADDRESS` of the repositories, or a folder of mirrors.")
	flags.StringVar(&e.binary, "binary", "bin/adoagent", "The `FILE` of the adoagent to measure.")
	flags.StringVar(&e.plantedFile, "planted", "", "For verify, the `FILE` of planted findings.")
	if err := flags.Parse(args); err != nil {
		return "", err
	}
	words := flags.Args()
	if dash := flags.ArgsLenAtDash(); dash >= 0 {
		words, e.modelFlags = words[:dash], words[dash:]
	}
	switch {
	case len(words) != 1:
		return "", errors.New("name one command: review, judge, table or verify; see --help")
	case e.casesFile == "":
		return "", errors.New("name the file of cases with --cases, or CASES for make")
	case e.jobs < 1:
		return "", errors.New("--jobs must be 1 or more")
	}
	return words[0], nil
}

func (e *evaluation) do(ctx context.Context, command string) error {
	cases, err := readCases(e.casesFile, e.only)
	if err != nil {
		return err
	}
	switch command {
	case "review":
		return e.review(ctx, cases)
	case "judge":
		return e.judge(ctx, cases)
	case "table":
		return e.printTable(cases)
	case "verify":
		return e.verify(ctx, cases)
	}
	return fmt.Errorf("there is no command %q: use review, judge, table or verify", command)
}

// each works on a few cases at a time. One that fails stops no other.
func (e *evaluation) each(ctx context.Context, cases []reviewCase, do func(reviewCase) error) error {
	return parallel.Each(e.jobs, cases, func(c reviewCase) error {
		if ctx.Err() != nil {
			return errSomeFailed
		}
		if err := do(c); err != nil {
			e.log.Warn(fmt.Errorf("%s: %w", c.ID, err))
			return errSomeFailed
		}
		return nil
	})
}
