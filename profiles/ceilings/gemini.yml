# Gemini CLI in a project, with its hosts, its key and a home that lasts.
extends: _coding_agent
network: [generativelanguage.googleapis.com, cloudcode-pa.googleapis.com, oauth2.googleapis.com]
secrets:
  gemini: {env: GEMINI_API_KEY, hosts: [generativelanguage.googleapis.com]}
env: [GEMINI_MODEL, GOOGLE_CLOUD_PROJECT]
home: gemini
