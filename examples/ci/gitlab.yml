# Tests an MNN checkout's kernels on PoCL. Add to .gitlab-ci.yml.
# The CI/CD variable CLVET_TARBALL holds the address of a tarball that `cpack` made.
clvet:
  image: debian:12
  variables:
    POCL_CACHE_DIR: $CI_PROJECT_DIR/.cache/pocl
    CLVET_CACHE_DIR: $CI_PROJECT_DIR/.cache/clvet
  cache:
    key: clvet
    paths: [.cache]
    when: always
  before_script:
    - apt-get update && apt-get install -y ca-certificates curl pocl-opencl-icd
    - curl -fsSL "$CLVET_TARBALL" | tar xz --strip-components 1 -C /usr/local
  script:
    - clvet run --kernels . --baseline clvet-baseline.toml --junit clvet.xml --html clvet.html
  artifacts:
    when: always
    paths: [clvet.html]
    reports:
      junit: clvet.xml
