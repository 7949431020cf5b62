name: wavegate
description: >-
  Has a wavegate server compare the kernels that a pull request's merge base and head build, and post the result on
  the pull request. wavegate must be on the PATH.

inputs:
  server:
    description: The server's gRPC address, as HOST:PORT.
    required: true
  token:
    description: A wavegate token with the role submit.
    required: true
  base:
    description: The file or folder that was built from the merge base.
    required: true
  head:
    description: The file or folder that was built from the pull request's head.
    required: true
  name:
    description: Tells this submission from others for the same commit, such as those of a matrix.
    default: ci
  options:
    description: Further options of wavegate submit, split at white space and not expanded.
    default: ""
  tls:
    description: Whether the server has TLS, true or false.
    default: "true"

runs:
  using: composite
  steps:
    - shell: bash
      # Values reach the script as variables, so that none can become a command.
      env:
        WAVEGATE_SERVER: ${{ inputs.server }}
        WAVEGATE_TOKEN: ${{ inputs.token }}
        WAVEGATE_TLS: ${{ inputs.tls }}
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
        NAME: ${{ inputs.name }}
        OPTIONS: ${{ inputs.options }}
        REPOSITORY: ${{ github.repository }}
        NUMBER: ${{ github.event.pull_request.number }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
      run: |
        fail() { echo "::error::$1"; exit 2; }
        command -v wavegate >/dev/null || fail "wavegate is not on the PATH; install it on the runner or in the job's image"
        [[ -n $NUMBER ]] || fail "this action needs a pull_request event"
        [[ -n $WAVEGATE_TOKEN ]] || fail "the token is empty; a fork's pull request gets no secrets, so hand its kernels over as artifacts"
        read -r -d '' -a options <<<"$OPTIONS" || true
        status=0
        wavegate submit --pr="$REPOSITORY#$NUMBER" --commit="$COMMIT" --pr-name="$NAME" --format=markdown \
          --baseline "$BASE" "${options[@]}" -- "$HEAD" >>"$GITHUB_STEP_SUMMARY" || status=$?
        # A hazard or a doubt fails the bot's check, which knows the repository's suppressions and mode.
        [[ $status == [013] ]] || exit "$status"
