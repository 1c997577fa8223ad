# Edit a project, but neither see its keys nor plant code that git would run later.
fs_write: [.]
toolchains: auto
deny:
  - "**/.env"
  - "**/.env.*"
  - "**/*.pem"
  - "!**/.env.example"
  - "!**/.env.sample"
  - "!**/.env.template"
  - "!**/cacert.pem"
  - "!**/ca-bundle.pem"
  # What packages ship is public, and a match would keep their folder from being replaced.
  - "!**/node_modules/**"
  - "!**/site-packages/**"
protect:
  - .git/hooks
  - .git/config
  - .git/config.worktree
  - .git/commondir
  - .git/worktrees/*/hooks
  - .git/worktrees/*/config
  - .git/worktrees/*/config.worktree
  - .git/worktrees/*/commondir
  - .git/modules/*/**/hooks
  - .git/modules/*/**/config
  - .git/modules/*/**/config.worktree
  - .git/modules/*/**/commondir
  # A submodule's branch or tag may have one of those names.
  - "!.git/modules/*/**/refs/heads/**"
  - "!.git/modules/*/**/refs/remotes/**"
  - "!.git/modules/*/**/refs/tags/**"
