name: cordon
description: >-
  Installs cordon, and provides `shell: cordon-step {0}`, which confines a step. Use it after
  actions/checkout, on Debian or Ubuntu, in a container or not.
runs:
  using: composite
  steps:
    - name: Install cordon
      shell: bash
      run: |
        source=$GITHUB_ACTION_PATH/../../..
        "$source/scripts/install-packages" build
        as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }
        command -v jq || { as_root apt-get -qq update && as_root apt-get -qq install jq; }
        make -C "$source" --silent -j"$(nproc)"
        as_root make -C "$source" --silent install
        # A copy, since a confined step may be able to write the folder that the action came from.
        cp -r "$GITHUB_ACTION_PATH/.." "$RUNNER_TEMP/cordon-tools"
        echo "$RUNNER_TEMP/cordon-tools/github" >>"$GITHUB_PATH"
    - name: Hide the checkout's token, and show what this runner can enforce
      shell: bash
      run: |
        hide-token
        cordon doctor
