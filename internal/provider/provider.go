// Package provider turns the settings into a model to talk to, with its credentials: a client for reviews, or the
// Copilot CLI.
package provider

import (
	"cmp"
	"context"

	"adoagent/internal/changeset"
	"adoagent/internal/config"
	"adoagent/internal/host"
	"adoagent/internal/llm"
	"adoagent/internal/workspace"
)

// Models makes the models of one repository's settings.
type Models struct {
	settings config.Settings
	machine  workspace.Machine
	log      *host.Host
}

// For makes no call.
func For(repo workspace.Repository) Models { return Models{repo.Settings, repo.Machine, repo.Log} }

// Reviewer is the model that reviews. The Copilot CLI reads the change's commit from an export, which release
// removes; release must follow, also after an error.
func (m Models) Reviewer(ctx context.Context, change *changeset.Change) (_ llm.Model, release func(), err error) {
	review := m.settings.Review
	if err := cmp.Or(review.Problem, m.settings.ModelProblem()); err != nil {
		return nil, func() {}, err
	}
	if m.settings.Model.Provider == config.Copilot {
		return m.copilotModel(ctx, change)
	}
	model, err := llm.New(m.settings.Model, llm.Options{
		Network: m.machine.Network, MaxOutputTokens: review.MaxOutputTokens, Temperature: review.Temperature,
		OnNote: m.log.Print, OnSecret: func(token string) { m.log.Secrets.Add("access token", token) },
		Token: m.machine.AzureToken,
	})
	return model, func() {}, err
}
