# Splits tier full over four machines, and merges their reports. The setup is that of github.yml.
name: OpenCL kernels, every variant
on: workflow_dispatch
permissions:
  contents: read
env:
  TARBALL: ${{ vars.CLVET_TARBALL }}
jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - run: |
          sudo apt-get update && sudo apt-get install -y pocl-opencl-icd
          curl -fsSL "$TARBALL" | tar xz --strip-components 1 -C "$RUNNER_TEMP"
      # The merge job decides the verdict. --seed ignores cached failures, so there is no cache.
      - run: >-
          "$RUNNER_TEMP/bin/clvet" run --kernels . --baseline clvet-baseline.toml --tier full
          --seed "$GITHUB_RUN_ID" --shard ${{ matrix.shard }}/4 --json shard-${{ matrix.shard }}.json || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-*.json
  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sudo apt-get update && sudo apt-get install -y ocl-icd-libopencl1
          curl -fsSL "$TARBALL" | tar xz --strip-components 1 -C "$RUNNER_TEMP"
          "$RUNNER_TEMP/bin/clvet" report shard-*.json
