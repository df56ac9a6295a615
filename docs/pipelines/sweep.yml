# Answers AI: comments on every active pull request, every quarter of an hour.
trigger: none
schedules:
  - cron: "*/15 * * * *"
    branches:
      include: [main]
    always: true
pool:
  vmImage: ubuntu-latest
steps:
  - checkout: self
    fetchDepth: 1
  - task: ADOCodingAgent@0
    inputs:
      mode: sweep
      githubToken: $(COPILOT_TOKEN)
