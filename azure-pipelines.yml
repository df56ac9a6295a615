# Runs the tests that depend on the operating system, on each hosted one. .ci/run is the whole check, on Linux.
trigger: [main]
strategy:
  matrix:
    Linux:
      image: ubuntu-latest
    Windows:
      image: windows-latest
    macOS:
      image: macOS-latest
pool:
  vmImage: $(image)
variables:
  COPILOT_AUTO_UPDATE: "false"
steps:
  - checkout: self
    fetchDepth: 1
  - task: GoTool@0
    inputs:
      version: 1.26.8
  - task: UseNode@1
    inputs:
      version: 22.x
  - bash: |
      set -e
      version=$(sed -n 's/^const PinnedVersion = "\([^"]*\)".*/\1/p' internal/copilot/*.go)
      npm install --global --ignore-scripts "@github/copilot@$version"
    displayName: Install the Copilot CLI
  - bash: go test -count=1 -timeout 30m ./internal/proc ./internal/script ./internal/git ./internal/copilot
    displayName: Test
