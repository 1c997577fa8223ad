# opencode in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [opencode.ai, models.dev]
secrets:
  opencode: {env: OPENCODE_API_KEY, hosts: [opencode.ai]}
home: opencode
