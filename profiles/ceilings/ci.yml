# Build and test a checkout, offline.
fs_write: [.]
toolchains: auto
timeout: 1h
env: [CI]
pids: 4096
