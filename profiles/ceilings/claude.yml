# Claude Code in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [api.anthropic.com, claude.ai, platform.claude.com]
secrets:
  anthropic: {env: ANTHROPIC_API_KEY, hosts: [api.anthropic.com]}
  claude_oauth: {env: CLAUDE_CODE_OAUTH_TOKEN, hosts: [api.anthropic.com, claude.ai, platform.claude.com]}
env: [ANTHROPIC_MODEL]
home: claude
