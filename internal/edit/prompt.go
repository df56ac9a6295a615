package edit

import (
	_ "embed"
	"fmt"

	"adoagent/internal/safetext"
)

//go:embed rules.md
var rules string

const descriptionRules = "Follow the repository's template if there is one, and keep under 3,000 characters. " +
	"Tick a box, or say that something was tested, only where you have seen that it is true.\n"

// firstPrompt is all that the model is told of a request.
func firstPrompt(request Request, briefing, outcomePath string) string {
	return rules + "\n" + outcomeRules(request, outcomePath) + "\n" + briefing + request.Context + "\n" +
		safetext.Tagged("request", request.Text)
}

// outcomeRules offers only the fields that would be acted on.
func outcomeRules(request Request, path string) string {
	text := "You cannot reach Azure DevOps. To have more done than the commit and your answer, create the file " + path +
		" ($ADOAGENT_OUTCOME) with one JSON object. Leave out the fields that you do not need:\n" +
		`- "status": "done", the default; "question" if your answer is a question that a person must answer first; ` +
		`"cannot" if your answer says why this cannot or should not be done. With those two, all else is dropped.` + "\n"
	if request.Doubtful {
		text += `  The request may be no request, but people talking to each other or about AI. ` +
			`Then the status is "notAddressed", and nothing is posted.` + "\n"
	}
	if request.mayMerge {
		text += `  If the request is to resolve conflicts with the target branch, or to merge that in, change nothing and ` +
			`give the status "merge". The merge is then made for you, and you get the request again.` + "\n"
	}
	if request.wantsSubject() && !request.MergesTarget {
		text += `- "subject": the first line of the commit message, in at most 72 characters and in the language of ` +
			`the git log. Give it with every change.` + "\n"
	}
	switch {
	case request.OpensPullRequest:
		text += `- "description": the description of the pull request that is opened for your change, in Markdown. ` +
			"Give it with every change. " + descriptionRules
	case request.actsOnPullRequest():
		text += `- "description": only if the request is to write or update the pull request's description. ` +
			"It is added to what people wrote there, and replaces your earlier one. " + descriptionRules
	}
	if request.actsOnPullRequest() && len(request.briefed) > 0 {
		text += `- "threads": [{"id": 12, "reply": "…", "done": true}], one for each thread of the briefing that the ` +
			`request had you deal with. The reply is posted there. "done" means that your change settles the thread; ` +
			"it is false where you disagree, only answer, or did a part. Your answer need not repeat these replies.\n"
	}
	return text
}

// fixPrompt hands a fault of the change back to the model.
func fixPrompt(request Request, failure string, leftOut []string) string {
	prompt := "Your change fails the team's checks. Find the cause and fix it, without weakening the checks " +
		"or giving up the request. Then give your answer again, for the whole change. " +
		"Your outcome file stands, unless you create it anew.\n\n" + safetext.Tagged("check_output", failure)
	if len(leftOut) > 0 {
		prompt += "These were undone before the checks, since they would not be committed. " +
			"If a new, ignored file belongs in the commit, write it again and stage it with `git add -f`.\n" +
			safetext.Tagged("left_out", FileList(leftOut))
	}
	return prompt + safetext.Tagged("request", request.Text)
}

func outcomePrompt(request Request, path string, problem error) string {
	return fmt.Sprintf("Your outcome file could not be used, and was deleted: %v. Your changes are kept. "+
		"Create %s anew, and then give your whole answer again.\n\n", problem, path) +
		safetext.Tagged("request", request.Text)
}
