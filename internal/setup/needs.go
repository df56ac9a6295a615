package setup

import "adoagent/internal/config"

// Needs says which checks may fail the doctor.
type Needs struct {
	Comments, Pushes, Branches, WorkItems, Copilot, Model bool
	// Repository is set when Azure DevOps must be reached. NoRepository is why it cannot be, if so.
	Repository   bool
	NoRepository error
}

// AgentNeeds is what the agent needs with these settings.
func AgentNeeds(s config.Settings) Needs {
	// With a pipeline for each item, the work is done elsewhere.
	worksHere := s.Service.PipelineID == 0
	pushes, workItems := worksHere && !s.Agent.DryRun, s.Service.Enabled || usesWorkItems(s.WorkItems)
	return Needs{
		Repository: true, Comments: true, WorkItems: workItems, Copilot: worksHere, Pushes: pushes,
		Branches: pushes && (workItems || s.Agent.Prompt != ""),
		Model:    worksHere && (s.Review.Enabled || s.GitHubTokenProblem() != nil),
	}
}

// usesWorkItems takes any input that picks items, or says what becomes of them, for a sign that they are in use.
func usesWorkItems(w config.WorkItems) bool {
	picks := w.Tag != "pilot" || w.ID != 0 || len(w.Types)+len(w.States) > 0 || w.AreaPath != ""
	return picks || w.AutoMerge || w.DoneState != "" || w.TargetBranch != ""
}
