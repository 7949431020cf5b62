# Sends the generated kernels straight to a wavegate server, for a repository whose pull requests come from its own
# branches: a fork's get no secrets. Use this or wavegate-kernels.yml, which says what .github/build-kernels does.
#
# Copy wavegate's deploy/github-action to .github/actions/wavegate. ROCM_IMAGE must also have wavegate.
name: wavegate submit

on:
  pull_request:
    paths:
      - projects/hipblaslt/tensilelite/**
      - shared/stinkytofu/**
      - shared/origami/**

permissions:
  contents: read

jobs:
  submit:
    runs-on: ubuntu-latest
    container: ${{ vars.ROCM_IMAGE }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - name: Build the merge base and the head
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          git worktree add --detach "$RUNNER_TEMP/base" "$(git merge-base "$BASE" HEAD)"
          .github/build-kernels "$RUNNER_TEMP/base" gfx942 kernels/base
          .github/build-kernels . gfx942 kernels/head
      - uses: ./.github/actions/wavegate
        with:
          server: ${{ vars.WAVEGATE_SERVER }}
          token: ${{ secrets.WAVEGATE_TOKEN }}
          base: kernels/base
          head: kernels/head
          name: gfx942
          options: --shape 256x256x300
