package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/proc"
	"adoagent/internal/provider"
	"adoagent/internal/safetext"
	"adoagent/internal/workspace"
)

// terminalReviewer keeps the threads that are posted from a terminal apart from a pipeline's.
const terminalReviewer = "terminal"

// inputFlags are a terminal command's flags. Some are made from the declarations of inputs.
type inputFlags struct {
	*pflag.FlagSet
	command config.Command
}

func newFlags(name string, command config.Command) inputFlags {
	return inputFlags{pflag.NewFlagSet("adoagent "+name, pflag.ContinueOnError), command}
}

func (f inputFlags) inputs() []config.Input {
	return slices.DeleteFunc(config.Inputs(f.command), func(in config.Input) bool { return !in.HasFlag(f.command) })
}

// declareInputs adds a flag for each input that has one.
func (f inputFlags) declareInputs() {
	for _, in := range f.inputs() {
		help := strings.ReplaceAll(cmp.Or(in.FlagHelp, in.Help), "`", "")
		if len(in.Options) > 0 {
			help += " One of " + strings.Join(in.Options, ", ") + "."
		}
		switch in.Kind {
		case "boolean":
			f.Bool(in.Flag(), in.Default == "true", help)
		case "multiLine":
			f.StringArray(in.Flag(), nil, help)
		default:
			f.String(in.Flag(), in.Default, help)
		}
	}
}

// settings reads the flags that were used, and the environment. A repeated flag adds a line.
func (f inputFlags) settings(env proc.Env) (config.Settings, error) {
	given := map[string]string{}
	for _, in := range f.inputs() {
		if flag := f.Lookup(in.Flag()); flag.Changed {
			given[in.Name] = flag.Value.String()
			if repeated, ok := flag.Value.(pflag.SliceValue); ok {
				given[in.Name] = strings.Join(repeated.GetSlice(), "\n")
			}
		}
	}
	_, noAzureCLI := env.LookPath("az")
	settings, err := config.Load(f.command, config.Source{
		Given: given, Lookup: env.Lookup, HasAzureCLI: noAzureCLI == nil,
	})
	return settings, cmp.Or(err, provider.CheckArgs(settings.Agent))
}

func (f inputFlags) misuse(p Process, err error) int {
	fmt.Fprintf(p.Stderr, "%s: %s\n", f.Name(), safetext.Log(config.Spell(err, f.command)))
	return exitUsage
}

// pullRequestAt reads the value of --pr.
func pullRequestAt(text string) (azdo.Address, int, error) {
	address, id, err := azdo.ParseURL(text)
	if err == nil && id == 0 {
		err = errors.New("the address names no pull request: copy one that ends in /pullrequest/NUMBER")
	}
	if err != nil {
		err = fmt.Errorf("--pr: %w", err)
	}
	return address, id, err
}

// openAsUser opens a repository as the person at the terminal. It is usable also after an error.
func openAsUser(
	ctx context.Context, log *host.Host, p Process, settings config.Settings, address azdo.Address,
) (workspace.Repository, error) {
	log.Command = settings.Command
	machine, err := workspace.NewMachine(ctx, log, p.Env, settings)
	return machine.Open(log, settings, address, userCredential(machine, settings, address)), err
}
