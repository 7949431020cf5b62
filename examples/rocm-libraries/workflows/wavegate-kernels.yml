# Hands the generated kernels to the wavegate bot as artifacts. It needs no secret, so it serves forks too.
#
# Supply .github/build-kernels SOURCE TARGET OUTPUT, which builds the checkout SOURCE for TARGET and leaves the code
# objects and their .dat files in OUTPUT, and set the variable ROCM_IMAGE to an image that has its tools.
#
# A whole library takes hours to build, so build a subset, and the same one for both commits. hipBLASLt's CMake takes
# a glob of logic files in TENSILELITE_LOGIC_FILTER. For a change to the tuning, name the logic files that it changes.
# For a change to the generator, name one for each element type and each of the layouts NN, NT and TN, and add those
# that use the feature being changed, such as sparse, MX or Stream-K.
name: wavegate kernels

on:
  pull_request:
    # The same as artifacts.paths in .wavegate.yaml, or the check waits for a run that never starts.
    paths: &generator
      - projects/hipblaslt/tensilelite/**
      - projects/hipblaslt/library/**/Logic/**
      - shared/stinkytofu/**
      - shared/origami/**
      - "!projects/hipblaslt/tensilelite/*/CustomKernels/**"
      - "!projects/hipblaslt/tensilelite/**/*.md"
  merge_group:
  push:
    branches: [develop]
    paths: *generator

permissions:
  contents: read

concurrency:
  group: wavegate-kernels-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  commits:
    runs-on: ubuntu-latest
    outputs:
      list: ${{ steps.find.outputs.list }}
    steps:
      # For a pull request, github.sha is a trial merge and base.sha may be ahead of the merge base. The second page
      # of a comparison leaves out its diff, which may be too large.
      - id: find
        env:
          GH_TOKEN: ${{ github.token }}
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_ref || github.sha }}
          HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        run: |
          list=$(gh api "repos/$GITHUB_REPOSITORY/compare/${BASE#refs/heads/}...$HEAD?per_page=1&page=2" \
            --jq '[.merge_base_commit.sha, env.HEAD] | unique | tojson')
          echo "list=$list" >>"$GITHUB_OUTPUT"

  build:
    needs: commits
    runs-on: ubuntu-latest
    container: ${{ vars.ROCM_IMAGE }}
    strategy:
      matrix:
        commit: ${{ fromJSON(needs.commits.outputs.list) }}
        target: [gfx942, gfx950, gfx1250]
    steps:
      - uses: actions/checkout@v4
        with:
          sparse-checkout: .github
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          ref: ${{ matrix.commit }}
          path: source
          persist-credentials: false
      - run: .github/build-kernels source ${{ matrix.target }} kernels
      - uses: actions/upload-artifact@v4
        with:
          name: wavegate-${{ matrix.commit }}-${{ matrix.target }}
          path: kernels
          if-no-files-found: error
          overwrite: true
          retention-days: 7
