package stages

import (
	"context"
	"fmt"
	"os"

	"adoagent/internal/proc"
	"adoagent/internal/script"
)

type backgroundKey struct{}

// withBackground lets the background processes of pre-commands under ctx live until end is called.
// Without it they outlive the program, as the later steps of a build expect.
func withBackground(ctx context.Context) (_ context.Context, end func()) {
	background := new(proc.Background)
	return context.WithValue(ctx, backgroundKey{}, background), background.End
}

// preCommands returns the environment as the commands left it.
func (j Job) preCommands(ctx context.Context, dir string) (proc.Env, error) {
	settings := j.Settings.Agent
	end, skip := j.stage("Pre-commands", skipUnless(settings.PreCommands != "", "none are set"))
	defer end()
	if skip {
		return j.Env, nil
	}
	if _, err := os.Stat(dir); err != nil {
		dir = ""
	}
	background, _ := ctx.Value(backgroundKey{}).(*proc.Background)
	result, err := script.Run(ctx, script.Job{
		Text: settings.PreCommands, Dir: dir, Env: j.Env, StopOnFailure: settings.FailOnPreCommandError,
		OnCommand: func(command string) { j.Host.Print("$ " + command) }, OnOutput: j.Host.Print, Background: background,
	})
	var problems []error
	if err != nil {
		problems = append(problems, fmt.Errorf("run preCommands: %w", err))
	}
	for _, failure := range result.Failures {
		problems = append(problems, fmt.Errorf("the pre-command `%s` ended with exit code %d: see its output in the log", failure.Command, failure.ExitCode))
	}
	for _, problem := range problems {
		if settings.FailOnPreCommandError || ctx.Err() != nil {
			return nil, problem
		}
		j.Host.Warn(problem)
	}
	if result.Env == nil {
		return j.Env, nil
	}
	return result.Env, nil
}
