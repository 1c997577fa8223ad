# Copy to .github/workflows/, with cordon's source vendored or checked out at ./cordon.
name: test
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: ./cordon/examples/ci/github
      - name: Install, with the registry and nothing else
        shell: cordon-step --net registry.npmjs.org {0}
        run: npm ci
      - name: Test, offline
        shell: cordon-step {0}
        run: npm test
