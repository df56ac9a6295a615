package review

import (
	"adoagent/internal/config"
)

const bytesPerToken = 4

// budget divides the size of one prompt among the things that go into it. All sizes are in bytes.
type budget struct {
	total int
	// list is for each of the lists of other files, of earlier findings and of undone lines.
	list int
	// uses is for the uses of altered names, and toolResults is kept free for what the tools return.
	uses, toolResults int
}

func budgetOf(settings config.Review) budget {
	tokens := settings.MaxInputTokens
	if settings.MaxTotalTokens > 0 {
		// Even a small total must allow a first request, and its answer.
		tokens = min(tokens, settings.MaxTotalTokens*9/10)
	}
	b := budget{total: tokens * bytesPerToken}
	b.list = b.total / 20
	if settings.RepositoryContext {
		b.uses, b.toolResults = b.total/10, b.total/10
	}
	return b
}

// forChange is what is left for a batch beside instructions of the given size.
func (b budget) forChange(instructions int) int {
	const tags = 300
	return b.total - instructions - 2*b.list - b.uses - b.toolResults - tags
}
