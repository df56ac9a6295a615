package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"adoagent/internal/sim"
	"adoagent/internal/sim/agent"
	"adoagent/internal/sim/model"
)

// stage is what every scene plays on.
type stage struct {
	server   *sim.Server
	model    *model.Server
	provider map[string]string // the inputs of a real model, if any
	dir      string
	builds   int
}

func newStage(ctx context.Context, provider map[string]string) (*stage, error) {
	st := &stage{provider: provider}
	var err error
	if st.server, err = sim.Start(ctx, sim.Options{}); err != nil {
		return nil, err
	}
	if st.model, err = model.Start(ctx); err != nil {
		return nil, errors.Join(err, st.server.Close())
	}
	if st.dir, err = os.MkdirTemp("", "adoagent-demo-"); err != nil {
		return nil, errors.Join(err, st.close())
	}
	return st, nil
}

func (st *stage) close() error {
	return errors.Join(st.server.Close(), st.model.Close(), os.RemoveAll(st.dir))
}

func (st *stage) scripted() bool { return len(st.provider) == 0 }

// build runs a task in a fresh policy build of a pull request, prints its log,
// and demands success.
func (st *stage) build(ctx context.Context, taskName string, pull int, inputs map[string]string) error {
	st.builds++
	b, err := agent.Checkout(ctx, st.server, filepath.Join(st.dir, strconv.Itoa(st.builds)),
		agent.Options{PullRequest: pull, BuildID: st.builds})
	if err != nil {
		return err
	}
	task := agent.Task{
		Manifest: filepath.Join("task", taskName, "task.json"),
		Command:  []string{filepath.Join("bin", "adoagent"), "task", taskName},
		Inputs:   st.model.Inputs(),
	}
	if !st.scripted() {
		task.Inputs, task.Unset, task.Env = maps.Clone(st.provider), []string{"COPILOT_OFFLINE"}, map[string]string{}
		for _, name := range []string{"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "NODE_EXTRA_CA_CERTS"} {
			if value := os.Getenv(name); value != "" {
				task.Env[name] = value
			}
		}
	}
	maps.Copy(task.Inputs, inputs)
	heading(fmt.Sprintf("Build %d", st.builds))
	outcome, err := b.Run(ctx, task)
	if err != nil {
		return err
	}
	printLog(outcome)
	return errors.Join(
		expect(outcome.Result == agent.Succeeded, "the build to succeed, but its result is "+outcome.Result),
		expect(len(st.server.Unknown()) == 0,
			fmt.Sprint("only calls that the simulator knows, but got ", st.server.Unknown())),
		expect(len(st.model.Errors()) == 0, fmt.Sprint("only scripted prompts, but got ", st.model.Errors())),
	)
}

func expect(holds bool, what string) error {
	if holds {
		return nil
	}
	return errors.New("expected " + what)
}

func heading(text string) { fmt.Printf("\n--- %s\n", text) }

func indented(prefix, text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fmt.Println(strings.TrimRight(prefix+line, " \r\n"))
	}
}

// printLog shows the log as the build's page does: commands hidden, secrets masked.
func printLog(outcome agent.Outcome) {
	log := regexp.MustCompile(`(?m)^(.*##vso\[.*|##\[endgroup\].*|##\[debug\].*)\n`).ReplaceAllString(outcome.Log, "")
	log = strings.NewReplacer("##[group]", "> ", "##[section]", "> ", "##[command]", "$ ").Replace(log)
	for _, warning := range outcome.Warnings {
		log += "warning: " + warning + "\n"
	}
	for _, failure := range outcome.Errors {
		log += "error: " + failure + "\n"
	}
	for _, secret := range outcome.Secrets {
		if secret != "" {
			log = strings.ReplaceAll(log, secret, "***")
		}
	}
	indented("  ", log)
	fmt.Printf("  Result: %s in %.2f s\n", outcome.Result, outcome.Duration.Seconds())
}

func (st *stage) printThreads(title string, pull int) error {
	threads, err := st.server.Threads(pull)
	heading(title)
	hidden := regexp.MustCompile(`(?s)<!--.*?-->|(?m:^\[[^\]\n]*\]: # .*?$)`)
	for _, thread := range threads {
		if thread.IsSystem() {
			continue
		}
		place := ""
		if c := thread.Context; c != nil && c.RightStart != nil {
			place = fmt.Sprintf(" on %s:%d", c.FilePath, c.RightStart.Line)
		}
		fmt.Printf("  Thread %d%s [%s]\n", thread.ID, place, thread.Status)
		for _, comment := range thread.Comments {
			fmt.Printf("    %s:\n", comment.Author.DisplayName)
			indented("      ", hidden.ReplaceAllString(comment.Content, ""))
		}
	}
	return err
}

func (st *stage) printCommits(revisions string) error {
	log, err := st.server.Git("log", "--reverse", "--patch", "--format=%ncommit %h by %an%n%n%w(0,4,4)%B", revisions)
	heading("Pushed commits")
	indented("  ", log)
	return err
}
