# Codex in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [api.openai.com, auth.openai.com, chatgpt.com]
secrets:
  openai: {env: OPENAI_API_KEY, hosts: [api.openai.com]}
  codex: {env: CODEX_API_KEY, hosts: [api.openai.com]}
home: codex
