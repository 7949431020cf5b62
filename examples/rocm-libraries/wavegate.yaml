# For a repository with the layout of ROCm/rocm-libraries. Copy it to .wavegate.yaml at the root.
version: 1
mode: advisory

# The hand-written kernels are read straight from the repository.
paths:
  - projects/hipblaslt/tensilelite/*/CustomKernels

# A change to the generator or its tuning waits for the workflow's code objects.
artifacts:
  workflow: wavegate-kernels.yml
  paths:
    - projects/hipblaslt/tensilelite/**
    - projects/hipblaslt/library/**/Logic/**
    - "!projects/hipblaslt/tensilelite/*/CustomKernels/**"
    - "!projects/hipblaslt/tensilelite/**/*.md"

shapes: [256x256x300]
