// Package cli is the subcommands, their flags and their wiring.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"adoagent/internal/host"
	"adoagent/internal/proc"
	"adoagent/internal/report"
	"adoagent/internal/safetext"
)

// ErrCancelled is the cause to give when a signal ends the context.
var ErrCancelled = proc.ErrCancelled

// Exit codes.
const (
	exitOK = iota
	exitFailed
	exitUsage
	exitIncomplete
)

const usage = `adoagent is an AI teammate for Azure DevOps.

Usage:
  adoagent review [--base REF]   review this branch and its uncommitted work
  adoagent review --pr URL       print the review of a pull request; --post posts it
  adoagent run --pr URL          carry out the AI: comments of a pull request
  adoagent doctor                check the token, permissions, git, the Copilot CLI and the model
  adoagent pilot                 turn tagged work items into pull requests, as a service
  adoagent task ADOCodingAgent   run as that pipeline task, from the agent's variables
  adoagent task prAiProvider     the same, for the review task
  adoagent --version

review, run, doctor and pilot list their flags with --help.
`

// Process is what the program was started with.
type Process struct {
	Args           []string
	Env            proc.Env
	Stdout, Stderr io.Writer
	Version        string
}

// Run runs a command line, and returns the exit code.
func Run(ctx context.Context, p Process) int {
	name, args := "", p.Args
	if len(args) > 0 {
		name, args = args[0], args[1:]
	}
	switch name {
	case "task":
		return runTask(ctx, p, args)
	case "review":
		return runReview(ctx, p, args)
	case "run":
		return runRequests(ctx, p, args)
	case "doctor":
		return runDoctor(ctx, p, args)
	case "pilot":
		return runPilot(ctx, p, args)
	case "version", "--version":
		fmt.Fprintln(p.Stdout, "adoagent", p.Version)
		return exitOK
	case "help", "--help", "-h":
		fmt.Fprint(p.Stdout, usage)
		return exitOK
	}
	if name != "" {
		fmt.Fprintf(p.Stderr, "There is no command %q.\n\n", safetext.Log(name))
	}
	fmt.Fprint(p.Stderr, usage)
	return exitUsage
}

// strictExit counts a run with issues as failed, since an exit code has no state between the two.
func strictExit(total report.Report) int {
	if total.Result != host.Succeeded {
		return exitFailed
	}
	return exitOK
}

// parseFlags reports done after --help, and after a mistake.
func parseFlags(p Process, flags *pflag.FlagSet, args []string) (code int, done bool) {
	flags.SortFlags = false
	flags.Usage = func() { fmt.Fprintf(p.Stdout, "Usage: %s [flags]\n\n%s", flags.Name(), flags.FlagUsagesWrapped(110)) }
	err := flags.Parse(args)
	if errors.Is(err, pflag.ErrHelp) {
		return exitOK, true
	} else if err == nil && flags.NArg() > 0 {
		err = errors.New("it takes flags only, and a boolean is written --flag=false")
	}
	if err != nil {
		fmt.Fprintf(p.Stderr, "%s: %s; see --help\n", flags.Name(), safetext.Log(err.Error()))
	}
	return exitUsage, err != nil
}
