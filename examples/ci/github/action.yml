name: cordon
description: >-
  Builds cordon, and provides `shell: cordon-step {0}`, which confines a step. Use it after
  actions/checkout, on Debian or Ubuntu.
runs:
  using: composite
  steps:
    - name: Build cordon
      shell: bash
      run: |
        source=$GITHUB_ACTION_PATH/../../..
        "$source/scripts/install-packages" build
        command -v jq || { [[ $EUID = 0 ]] && apt-get install -y jq; } || sudo apt-get install -y jq
        make -C "$source" --silent -j"$(nproc)" BUILD="$RUNNER_TEMP/cordon-build"
        # Copies, since a confined step may be able to write the folder that the action came from.
        mkdir -p "$RUNNER_TEMP/cordon-tools"
        cp -r "$GITHUB_ACTION_PATH/../." "$RUNNER_TEMP/cordon-tools"
        cp "$RUNNER_TEMP/cordon-build/cordon" "$RUNNER_TEMP/cordon-tools/github"
        echo "$RUNNER_TEMP/cordon-tools/github" >>"$GITHUB_PATH"
    - name: Hide the checkout's token, and show what this runner can enforce
      shell: bash
      run: |
        hide-token
        cordon doctor
