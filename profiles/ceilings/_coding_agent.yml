# What the agents' profiles share. A key replaces its parent's whole, so `protect` starts with the
# workspace profile's.
extends: workspace
protect:
  - .git/hooks
  - .git/config
  - .git/config.worktree
  - .git/commondir
  - .git/worktrees/*/hooks
  - .git/worktrees/*/config
  - .git/worktrees/*/config.worktree
  - .git/worktrees/*/commondir
  - .git/modules/*/**/hooks
  - .git/modules/*/**/config
  - .git/modules/*/**/config.worktree
  - .git/modules/*/**/commondir
  # A submodule's branch or tag may have one of those names.
  - "!.git/modules/*/**/refs/heads/**"
  - "!.git/modules/*/**/refs/remotes/**"
  - "!.git/modules/*/**/refs/tags/**"
  # What agents, editors and shells run later, outside the sandbox.
  - .claude/settings*.json
  - .claude/hooks
  - .claude/commands
  - .claude/agents
  - .claude/skills
  - .mcp.json
  - .agents/skills
  - .codex
  - .gemini
  - .opencode
  - opencode.json
  - opencode.jsonc
  - .cursor/mcp.json
  - .cursor/hooks.json
  - .cursor/skills
  - .github/skills
  - .github/hooks
  - .envrc
  - .vscode/tasks.json
  - .vscode/settings.json
  - .vscode/launch.json
  - .vscode/mcp.json
  - .zed
  - .idea/runConfigurations
  - .devcontainer
  - .husky
  - .githooks
  - .pre-commit-config.yaml
