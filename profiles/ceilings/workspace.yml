# Edit a project, but neither see its keys nor plant code that git would run later.
fs_write: [.]
deny:
  - "**/.env"
  - "**/.env.*"
  - "**/*.pem"
  - "!**/.env.example"
  - "!**/.env.sample"
  - "!**/.env.template"
  - "!**/cacert.pem"
  - "!**/ca-bundle.pem"
protect: [.git/hooks, .git/config]
