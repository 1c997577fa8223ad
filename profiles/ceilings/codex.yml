# Codex in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [api.openai.com, auth.openai.com, chatgpt.com]
secrets: {openai: OPENAI_API_KEY, codex: CODEX_API_KEY}
home: codex
