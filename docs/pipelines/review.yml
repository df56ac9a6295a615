# A build validation policy that only reviews, within a budget.
trigger: none
pool:
  vmImage: ubuntu-latest
steps:
  - checkout: self
    fetchDepth: 1
  - task: prAiProvider@2
    inputs:
      useAIGeneration: true
      aiProvider: anthropic
      apiKey: $(ANTHROPIC_KEY)
      active: true
      repositoryContext: true
      excludePaths: |
        docs/
        *.snap
      maxTotalTokens: 1000000
      reviewTimeoutMinutes: 20
