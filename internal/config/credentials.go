package config

// Credential is an environment variable that may hold a token or a key.
type Credential struct {
	Variable string
	// Masked is set where the value is one secret. The others are only kept from the model.
	Masked bool
}

// Credentials lists the variables that a command keeps from the model, and from all that runs its code. A pipeline
// that maps a provider's key into its step means its own scripts to have it.
func Credentials(command Command) []Credential {
	credentials := []Credential{
		{"SYSTEM_ACCESSTOKEN", true}, {"SYSTEM_OIDCREQUESTURI", false},
		{"VSS_NUGET_ACCESSTOKEN", false}, {"VSS_NUGET_EXTERNAL_FEED_ENDPOINTS", false},
	}
	for _, in := range new(Settings).inputs() {
		for _, v := range in.Variables {
			isKey := v.Provider != "" && v.Provider != Copilot
			if in.Secret && v.Provider != VertexAI && (!isKey || command.in(v.Commands)) {
				credentials = append(credentials, Credential{v.Name, true})
			}
		}
	}
	return credentials
}

// UsesEntra reports whether Azure OpenAI gets tokens from Microsoft Entra ID, and no key.
func (m Model) UsesEntra() bool { return m.ServiceConnection != "" || m.usesAzureCLI }

// serviceConnection is chosen by its name, and reaches the task as its id.
func serviceConnection(field *string) Value {
	return valueIn(field, "connectedService:AzureRM", line(field).set)
}
