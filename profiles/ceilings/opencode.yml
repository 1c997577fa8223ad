# opencode in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [opencode.ai, models.dev]
secrets: {opencode: OPENCODE_API_KEY}
home: opencode
