package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheVariablesChooseTheModel(t *testing.T) {
	type values = map[string]string
	for name, test := range map[string]struct{ variables, inputs values }{
		"none leaves the scripted model": {values{}, values{}},
		"an endpoint alone gets its key": {
			values{"API_ENDPOINT": "http://127.0.0.1:1/v1", "API_KEY": "k"},
			values{"aiProvider": "openaicompatible", "openaiCompatibleApiEndpoint": "http://127.0.0.1:1/v1", "apiKey": "k"},
		},
		"Azure has an endpoint input of its own": {
			values{"AI_PROVIDER": "azure", "API_ENDPOINT": "http://127.0.0.1:1", "MODEL_NAME": "m"},
			values{"aiProvider": "azure", "azureApiEndpoint": "http://127.0.0.1:1", "modelName": "m"},
		},
		"a GitHub token names a Copilot model": {
			values{"GITHUB_TOKEN": "t", "MODEL_NAME": "m"},
			values{"githubToken": "t", "copilotModel": "m"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"AI_PROVIDER", "MODEL_NAME", "API_KEY", "API_ENDPOINT", "GITHUB_TOKEN"} {
				t.Setenv("DEMO_"+variable, test.variables[variable])
			}
			assert.Equal(t, test.inputs, providerInputs())
		})
	}
}
