# The profile of one CI step. Variables are named one by one, so that no token passes by a wildcard.
extends: workspace # which protects what would have a later, unconfined git run code
skills: false # a SKILL.md in the code under test must not choose its own grant
deny: [] # a checkout's .env and .pem files are its fixtures
timeout: 1h
pids: 4096
env:
  - CI
  - GITHUB_ACTIONS
  - GITHUB_BASE_REF
  - GITHUB_EVENT_NAME
  - GITHUB_HEAD_REF
  - GITHUB_REF
  - GITHUB_REF_NAME
  - GITHUB_REPOSITORY
  - GITHUB_RUN_ID
  - GITHUB_SHA
  - GITHUB_WORKSPACE
  - RUNNER_ARCH
  - RUNNER_OS
  - CI_COMMIT_REF_NAME
  - CI_COMMIT_SHA
  - CI_PIPELINE_ID
  - CI_PROJECT_DIR
  - GITLAB_CI
