package workspace

import (
	"context"
	"fmt"
	"os"

	"adoagent/internal/script"
)

// RunPreCommands keeps the environment that they leave. A failure is an error only with failOnPreCmdError.
func (c *Checkout) RunPreCommands(ctx context.Context) error {
	const stage = "Pre-commands"
	settings, log := c.repo.Settings.Agent, c.repo.Log
	if settings.PreCommands == "" {
		log.Skip(stage, "none are set")
		return nil
	}
	defer log.Group(stage)()
	dir := c.Dir
	if _, err := os.Stat(dir); err != nil {
		dir = ""
	}
	result, err := script.Run(ctx, script.Job{
		Shell: settings.Shell, OnNote: log.Print,
		Text: settings.PreCommands, Dir: dir, Env: c.Env, StopOnFailure: settings.FailOnPreCommandError,
		OnCommand: func(command string) { log.Print("$ " + command) }, OnOutput: log.Print, Background: c.background,
	})
	var problems []error
	if err != nil {
		problems = append(problems, fmt.Errorf("run preCommands: %w", err))
	}
	for _, failure := range result.Failures {
		problems = append(problems, fmt.Errorf("the pre-command `%s` ended with exit code %d: see its output in the log",
			failure.Command, failure.ExitCode))
	}
	for _, problem := range problems {
		if settings.FailOnPreCommandError || ctx.Err() != nil {
			return problem
		}
		log.Warn(problem)
	}
	if result.Env != nil {
		c.Env = result.Env
	}
	return nil
}
