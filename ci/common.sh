# shellcheck shell=bash
# Shared by the scripts in this directory.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
shared=$root/../shared

# Ends a check whose input, which lies beside the checkout, is missing.
require_shared() {
    [[ -e $shared/$1 ]] || { echo "this check needs $shared/$1" >&2 && exit 2; }
}

# Installs the Debian packages that are missing, or says what to install.
require_packages() {
    local missing=() package as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian. Make sure that you have the equivalents of: $*" >&2
        return
    fi
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo -n)
    if ! command -v apt-get >/dev/null || ! "${as_root[@]}" true 2>/dev/null; then
        echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
        exit 2
    fi
    # One unreachable third-party source must not stop the install.
    "${as_root[@]}" apt-get update -qq >&2 || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

# Installs under build/ the checkers that Debian lacks.
tools=$root/build/tools
require_tools() {
    [[ -x $tools/bin/ruff ]] || install_conda_packages "$tools" gxx_linux-64=13 actionlint mypy numpy ruff
}

install_conda_packages() {
    if ! command -v micromamba >/dev/null; then
        echo "Put micromamba on the PATH, to install from conda-forge: ${*:2}" >&2
        exit 2
    fi
    micromamba create --yes --quiet --no-rc --channel conda-forge --prefix "$@" >&2
}

configure() {
    require_packages ninja-build pkg-config ocl-icd-opencl-dev opencl-clhpp-headers pocl-opencl-icd \
        clang-22 llvm-22-dev libclang-cpp22-dev libboost-context-dev \
        libcereal-dev libclblast-dev libclang-22-dev libcli11-dev libeigen3-dev libgmock-dev libgtest-dev tao-pegtl-dev \
        libpugixml-dev librapidcheck-dev libtomlplusplus-dev libxxhash-dev libzip-dev nlohmann-json3-dev
    [[ -f $root/build/build.ninja || -f $root/build/Makefile ]] ||
        cmake -S "$root" --preset release --log-level=WARNING >&2
}

# Builds the given targets into build/.
build() {
    configure
    cmake --build "$root/build" --parallel "$(nproc)" --target "$@" >&2
}
