# Claude Code in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [api.anthropic.com, claude.ai, platform.claude.com]
secrets: {anthropic: ANTHROPIC_API_KEY, claude_oauth: CLAUDE_CODE_OAUTH_TOKEN}
env: [ANTHROPIC_MODEL]
home: claude
