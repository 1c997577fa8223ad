# The workspace profile, and the public web.
extends: workspace
network: ["*"]
