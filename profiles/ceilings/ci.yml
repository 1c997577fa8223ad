# Build and test a checkout, offline.
fs_write: [.]
timeout: 1h
env: [CI]
pids: 4096
