# Hold the file tools to the workspace, and leave commands unconfined.
mode: jail
fs_write: [.]
toolchains: auto
