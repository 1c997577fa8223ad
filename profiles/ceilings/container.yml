# Only the workspace, at a fixed place, within a container's usual limits.
fs_write: [.]
workspace_at: /work
pids: 256
memory: 1g
