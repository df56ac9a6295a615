// Command demo runs bin/adoagent against the simulator and prints what it did.
// Run it from the repository root, with "make demo".
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
)

type scene struct {
	title string
	play  func(context.Context, *stage) error
}

func scenes() []scene {
	return []scene{
		{"Pull request comments become pushed commits and replies", playComments},
		{"Review comments are addressed, each in its thread", playReviewComments},
		{"A red build is repaired", playRedBuild},
		{"A review, a fixing push, and the finding closing", playReview},
		{"A tagged work item becomes a merged pull request", playWorkItem},
	}
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	provider := providerInputs()
	fmt.Println("Real:      adoagent, git and the GitHub Copilot CLI.")
	fmt.Println("Stand-ins: Azure DevOps (a simulator on loopback) and the build agent.")
	if len(provider) == 0 {
		fmt.Println("           The model is a script: it shows the machinery, not a model's skill.")
		fmt.Println("           For a real model set DEMO_AI_PROVIDER, DEMO_MODEL_NAME, DEMO_API_KEY")
		fmt.Println("           and, if the provider needs it, DEMO_API_ENDPOINT; or DEMO_GITHUB_TOKEN.")
	} else {
		fmt.Println("Model:     the one in your DEMO_* settings. It can run commands on this machine.")
	}
	for _, s := range scenes() {
		fmt.Printf("\n=== %s ===\n", s.title)
		st, err := newStage(ctx, provider)
		if err != nil {
			return err
		}
		if err := errors.Join(s.play(ctx, st), st.close()); err != nil {
			return err
		}
	}
	return nil
}

// providerInputs turns the DEMO_* variables into task inputs.
func providerInputs() map[string]string {
	provider := os.Getenv("DEMO_AI_PROVIDER")
	endpointInput := map[string]string{"azure": "azureApiEndpoint", "ollama": "ollamaApiEndpoint"}[provider]
	modelInput := "modelName"
	if os.Getenv("DEMO_GITHUB_TOKEN") != "" {
		modelInput = "copilotModel"
	}
	inputs := map[string]string{}
	for variable, input := range map[string]string{
		"DEMO_AI_PROVIDER":  "aiProvider",
		"DEMO_MODEL_NAME":   modelInput,
		"DEMO_API_KEY":      "apiKey",
		"DEMO_API_ENDPOINT": cmp.Or(endpointInput, "openaiCompatibleApiEndpoint"),
		"DEMO_GITHUB_TOKEN": "githubToken",
	} {
		if value := os.Getenv(variable); value != "" {
			inputs[input] = value
		}
	}
	// An endpoint alone must not send its key to the default provider.
	if provider == "" && inputs["openaiCompatibleApiEndpoint"] != "" {
		inputs["aiProvider"] = "openaicompatible"
	}
	return inputs
}
