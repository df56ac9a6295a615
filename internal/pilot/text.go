package pilot

import (
	"fmt"
	"strings"

	"adoagent/internal/azdo"
	"adoagent/internal/briefing"
	"adoagent/internal/edit"
	"adoagent/internal/safetext"
)

func requestText(item azdo.WorkItem, discussion string) string {
	priority := "No Priority"
	if item.Priority >= 1 && item.Priority <= 4 {
		priority = []string{"Urgent", "High", "Medium", "Low"}[item.Priority-1]
	}
	text := "Implement this work item. If it is so vague that you would have to guess what is wanted, " +
		"ask your question instead.\n\nPriority: " + priority + "\n" + item.Markdown()
	if discussion != "" {
		text += "\n## Discussion\n\n" + discussion
	}
	return text
}

// attachments names the files of an item that are never read: all but its pictures.
func attachments(item azdo.WorkItem) string {
	var names []string
	for _, link := range item.Links {
		if link.Kind == azdo.AttachedFile && !briefing.NamesPicture(link.Name) {
			names = append(names, safetext.Code(safetext.Line(link.Name, 80)))
		}
	}
	if len(names) == 0 {
		return ""
	}
	const listed = 10
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return "Attachments that were not read: " + strings.Join(names, ", ") + "."
}

// description is the text of an item's pull request.
func description(id int, change edit.Change, unread string, secrets *safetext.Secrets) string {
	unread = safetext.CommentWithin(secrets.Mask(unread), azdo.MaxDescription/4)
	return change.PullRequestText(secrets, fmt.Sprintf("For work item #%d. %s", id, unread))
}
