# Confine nothing. The gate and redaction still apply.
mode: off
fs_write: [.]
toolchains: auto
