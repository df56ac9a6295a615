package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"adoagent/internal/azdo"
	"adoagent/internal/config"
	"adoagent/internal/git"
	"adoagent/internal/host"
	"adoagent/internal/marker"
	"adoagent/internal/pilot"
	"adoagent/internal/stages"
)

const maxConfigFile = 1 << 20

func runPilot(ctx context.Context, p Process, args []string) int {
	flags := pflag.NewFlagSet("adoagent pilot", pflag.ContinueOnError)
	path := flags.String("config", "~/.pilot/config.yaml", "Pilot's configuration file")
	once := flags.Bool("once", false, "make one pass, and exit without waiting for merges")
	dryRun := flags.Bool("dry-run", false, "make one pass that says what it would do, and changes nothing")
	if code, done := parseFlags(p, flags, args); done {
		return code
	}
	h := host.Service(p.Stdout)
	worker, err := newWorker(ctx, h, p, expandHome(*path), *dryRun)
	if err == nil {
		defer worker.Folder.Close()
		if *once || *dryRun {
			return strictExit(worker.Once(ctx))
		}
		err = worker.Run(ctx)
	}
	if err != nil {
		h.Error(err)
		return exitFailed
	}
	return exitOK
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)) {
		return filepath.Join(home, path[2:])
	}
	absolute, _ := filepath.Abs(path) // Without a working folder, opening the path says so.
	return absolute
}

func readPilotFile(path string, p Process) (config.Settings, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxConfigFile {
		return config.Settings{}, fmt.Errorf("%s is over 1 MiB: name Pilot's file with --config", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return config.Settings{}, fmt.Errorf("read the configuration: %w; name Pilot's file with --config", err)
	}
	settings, err := config.LoadPilot(content, p.Env.Lookup)
	if err = errors.Join(err, stages.CheckAgentSettings(settings.Agent)); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return settings, err
}

func pilotAddress(service config.Service) azdo.Address {
	return azdo.Address{CollectionURL: service.CollectionURL(), Project: service.Project, Repository: service.Repository}
}

func newWorker(ctx context.Context, h *host.Host, p Process, path string, dryRun bool) (*pilot.Worker, error) {
	settings, err := readPilotFile(path, p)
	if err != nil {
		return nil, err
	}
	settings.Agent.DryRun = dryRun
	service := settings.Service
	address := pilotAddress(service)
	job, err := newJob(ctx, h, p.Env, settings, address, azdo.Credential{Token: service.Token, Personal: true})
	if err == nil && service.PipelineID == 0 && !dryRun {
		err = asFileKeys(job.CheckSignIn())
	}
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(expandHome(service.DataDir), marker.Digest(address.CollectionURL, address.Project, address.Repository))
	folder, err := pilot.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	if !dryRun {
		if err := folder.RemoveDead(); err != nil {
			h.Warn(err)
		}
	}
	job.TempDir, job.Env, job.ReviewerID = folder.Path(), folder.Mark(job.Env), "pilot"
	worker := pilot.New(job, 0)
	worker.Folder = folder
	worker.Seed = func(ctx context.Context, repo *git.Repo) error {
		return repo.ShareClone(ctx, filepath.Join(dir, "clone"), worker.Target())
	}
	return worker, nil
}
