# Read the workspace and nothing else, for a minute.
fs_read: [.]
timeout: 60
