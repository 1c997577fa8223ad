# Read the workspace and nothing else, for a minute.
fs_read: [.]
toolchains: auto
timeout: 60
