# Answers an AI: comment as soon as a build can start. docs/agent.md has the service hook's set-up.
# Anyone who knows the webhook's name can send a payload, and its text is pasted into this file. So
# take only the number from it, and never use it in a script.
trigger: none
resources:
  webhooks:
    - webhook: WebHook
      connection: adoagent-comment
pool:
  vmImage: ubuntu-latest
steps:
  - checkout: self
    fetchDepth: 1
  - task: ADOCodingAgent@0
    inputs:
      mode: sweep
      pullRequestId: ${{ parameters.WebHook.resource.pullRequest.pullRequestId }}
      githubToken: $(COPILOT_TOKEN)
