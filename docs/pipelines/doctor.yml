# Checks the set-up, and changes nothing. Give it the inputs of your real pipeline, and run it by hand.
trigger: none
pool:
  vmImage: ubuntu-latest
steps:
  - checkout: self
    fetchDepth: 1
  - task: ADOCodingAgent@0
    inputs:
      mode: doctor
      githubToken: $(COPILOT_TOKEN)
