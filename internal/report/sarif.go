package report

import (
	"net/url"
	"strings"

	"adoagent/internal/config"
)

// sarifLog is the part of SARIF 2.1.0 that a review fills.
type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Invocations []sarifInvocation `json:"invocations"`
	Results     []sarifResult     `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID          string    `json:"id"`
	Description sarifText `json:"shortDescription"`
}

type sarifInvocation struct {
	Successful    bool          `json:"executionSuccessful"`
	Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
}

// sarifResult is a notification when it has no rule.
type sarifResult struct {
	RuleID    string          `json:"ruleId,omitempty"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations,omitempty"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region sarifRegion `json:"region,omitzero"`
	} `json:"physicalLocation"`
}

type sarifRegion struct {
	StartLine int `json:"startLine"`
	EndLine   int `json:"endLine"`
}

// sarifMessage escapes the brackets that would make a link.
func sarifMessage(text string) sarifText {
	return sarifText{strings.ReplaceAll(strings.TrimSpace(text), "](", `\](`)}
}

func (p Place) sarif() (at sarifLocation) {
	at.Physical.Artifact.URI = (&url.URL{Path: p.File}).String()
	if !p.Removed { // The file no longer has those lines.
		at.Physical.Region = sarifRegion{p.Line, p.EndLine}
	}
	return at
}

func (r Review) sarif(version string) sarifLog {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "adoagent", Version: version}
	for _, severity := range config.Severities() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules,
			sarifRule{severity, sarifText{"An AI review finding of severity " + severity + "."}})
	}
	for _, f := range r.Findings {
		result := sarifResult{RuleID: f.Severity, Level: "note", Message: sarifMessage(f.Title + "\n\n" + f.Body)}
		if severity := config.Severity(f.Severity); severity.Reaches("high") {
			result.Level = "error"
		} else if severity.Reaches("medium") {
			result.Level = "warning"
		}
		if f.Placed {
			result.Locations = []sarifLocation{f.place().sarif()}
		}
		for _, place := range f.Also {
			result.Locations = append(result.Locations, place.sarif())
		}
		run.Results = append(run.Results, result)
	}
	invocation := sarifInvocation{Successful: r.Complete}
	if !r.Complete {
		invocation.Notifications = []sarifResult{{Level: "error", Message: sarifMessage(r.Error)}}
	}
	for _, omission := range r.Omissions {
		invocation.Notifications = append(invocation.Notifications,
			sarifResult{Level: "note", Message: sarifMessage(omission.File + ": " + omission.Reason)})
	}
	run.Invocations = []sarifInvocation{invocation}
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}
