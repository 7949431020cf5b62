# For a repository with the layout of ROCm/rocm-libraries. Copy it to .wavegate.yaml at the root.
version: 1
mode: advisory

# The hand-written kernels are read straight from the repository.
paths:
  - projects/hipblaslt/tensilelite/*/CustomKernels

# The kernels from Triton and other generators name no target, so they are assembled for these. A source that names
# one is checked for it alone, and is passed over unless it is listed here.
targets: [gfx942, gfx950, gfx1250]
overrides:
  - paths:
      - projects/hipblaslt/tensilelite/*/CustomKernels/aiter
      - projects/hipblaslt/tensilelite/*/CustomKernels/triton
    targets: [gfx950]

# A change to the generator or its tuning waits for the workflow's code objects.
artifacts:
  workflow: wavegate-kernels.yml
  paths:
    - projects/hipblaslt/tensilelite/**
    - projects/hipblaslt/library/**/Logic/**
    - shared/stinkytofu/**
    - shared/origami/**
    - "!projects/hipblaslt/tensilelite/*/CustomKernels/**"
    - "!projects/hipblaslt/tensilelite/**/*.md"

shapes: [256x256x300]

# TensileLite keeps gaining predicates, and a solution with one that wavegate does not know is inconclusive. List
# those that packed matrices of any size meet:
# assume: [SomeNewPredicate]
