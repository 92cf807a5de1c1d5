# Tests an MNN checkout's kernels on PoCL. Copy to .github/workflows/clvet.yml.
# The repository variable CLVET_TARBALL holds the address of a tarball that `cpack` made.
name: OpenCL kernels
on: [push, pull_request]
permissions:
  contents: read
jobs:
  clvet:
    runs-on: ubuntu-24.04
    env:
      POCL_CACHE_DIR: ${{ github.workspace }}/.cache/pocl
      CLVET_CACHE_DIR: ${{ github.workspace }}/.cache/clvet
    steps:
      - uses: actions/checkout@v5
      - uses: actions/cache/restore@v4
        with:
          path: .cache
          key: clvet-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: clvet-
      - name: Install clvet and PoCL
        env:
          TARBALL: ${{ vars.CLVET_TARBALL }}
        run: |
          sudo apt-get update && sudo apt-get install -y pocl-opencl-icd
          mkdir "$RUNNER_TEMP/clvet"
          curl -fsSL "$TARBALL" | tar xz --strip-components 1 -C "$RUNNER_TEMP/clvet"
          echo "$RUNNER_TEMP/clvet/bin" >>"$GITHUB_PATH"
      - run: clvet run --kernels . --baseline clvet-baseline.toml --junit clvet.xml --html clvet.html
      # The cache records the failing cases, so it must be saved when the run fails.
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: .cache
          key: clvet-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: clvet
          path: clvet.*
