# Runs a project's own OpenCL tests on simulated GPUs. Copy to .github/workflows/clvet-exec.yml, and adapt the build
# step, the directory of the kernels and the test command.
# The repository variable CLVET_TARBALL holds the address of a tarball that `cpack` made.
name: OpenCL tests on the simulator
on: [push, pull_request]
permissions:
  contents: read
jobs:
  clvet-exec:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        profile: [adreno, mali]
    env:
      CLVET_CACHE_DIR: ${{ github.workspace }}/.cache/clvet
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache@v4
        with:
          path: .cache
          key: clvet-exec-${{ matrix.profile }}-${{ github.sha }}
          restore-keys: clvet-exec-${{ matrix.profile }}-
      - name: Install clvet and the OpenCL loader
        env:
          TARBALL: ${{ vars.CLVET_TARBALL }}
        run: |
          sudo apt-get update && sudo apt-get install -y ocl-icd-opencl-dev
          mkdir "$RUNNER_TEMP/clvet"
          curl -fsSL "$TARBALL" | tar xz --strip-components 1 -C "$RUNNER_TEMP/clvet"
          echo "$RUNNER_TEMP/clvet/bin" >>"$GITHUB_PATH"
      - run: cmake -B build && cmake --build build --parallel
      - run: >-
          clvet exec --profile ${{ matrix.profile }} --kernels src --baseline clvet-baseline.toml
          --junit clvet.xml --html clvet.html --coverage clvet.info --export clvet-findings
          -- ctest --test-dir build --output-on-failure
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: clvet-${{ matrix.profile }}
          path: |
            clvet.*
            clvet-findings
