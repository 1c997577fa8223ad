# The most that any skill gets in examples/workspace, whatever it declares.
fs_read: [./data, ./docs]
fs_write: [./out]
network: false
timeout: 30s
