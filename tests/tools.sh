# Installs the outside tools that the tests use. Sourced by tests/run and .ci/run.
#
# Python packages, oneAPI and the current driver for Intel GPUs go to a cache folder. Debian's
# packages are installed only by root, or where sudo needs no password.
# What cannot be installed makes its tests skip.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=${ZERUN_TEST_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/zerun-test-tools}

# The mpi feature needs these to build.
build_packages=(libopenmpi-dev openmpi-bin libclang-15-dev)
test_packages=(
    gcc g++ pkgconf clang-15 llvm-15 llvm-spirv-15 spirv-tools libclc-15 valgrind gdb
    libze1 libze-dev intel-opencl-icd ocl-icd-opencl-dev libdrm-dev
)
oneapi_packages=(dpcpp_linux-64=2025.3 level-zero=1.33 intel-opencl-rt pip)
# conda-forge's OpenMP runtime cannot offload.
oneapi_wheels=(intel-openmp==2025.3.2)
# From Debian sid, with all that they depend on.
intel_packages=(libze-intel-gpu1 libigc2 libigdfcl2 libze1)

say() {
    echo "tests: $*" >&2
}

# Runs a step with its output in a log, which is shown only if the step fails.
logged() {
    local log=$tools/$1.log
    shift
    "$@" >"$log" 2>&1 </dev/null && return
    say "failed: $*"
    tail -n 20 "$log" >&2
    return 1
}

install_debian() {
    local package missing=()
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300)
    command -v apt-get >/dev/null || return 0
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        apt=(sudo -n "${apt[@]}")
        if ! sudo -n true 2>/dev/null; then
            say "for all tests to run: sudo apt-get install ${missing[*]}"
            return 0
        fi
    fi
    say "installing ${missing[*]}"
    logged apt "${apt[@]}" update || true
    # One package that this release or processor lacks must not keep the others out.
    mapfile -t missing < <(apt-cache show --no-all-versions "${missing[@]}" 2>/dev/null |
        sed -n 's/^Package: //p')
    logged apt "${apt[@]}" install -y --no-install-recommends "${missing[@]}" || true
}

# A prefix is complete once it holds the list of what was asked of it.
holds() {
    [[ -f $1/installed && $(<"$1/installed") == "$2" ]]
}

install_python() {
    local prefix=$tools/python wanted
    wanted=$(<"$root/tests/requirements.txt")
    if [[ -n ${ZERUN_TEST_PYTHON:-} ]] || holds "$prefix" "$wanted"; then
        return
    fi
    say "installing Python packages in $prefix"
    logged pip python3 -m venv --clear "$prefix" &&
        logged pip "$prefix/bin/pip" install --no-compile -r "$root/tests/requirements.txt" &&
        echo "$wanted" >"$prefix/installed" || true
}

install_oneapi() {
    local prefix=$tools/oneapi wanted="${oneapi_packages[*]} ${oneapi_wheels[*]}"
    if [[ -n ${ZERUN_TEST_ONEAPI:-} ]] || holds "$prefix" "$wanted"; then
        return
    elif ! command -v micromamba >/dev/null; then
        say "for the oneAPI tests to run: install micromamba, or set ZERUN_TEST_ONEAPI"
        return
    fi
    say "installing $wanted in $prefix"
    rm -rf "$prefix"
    logged micromamba micromamba create -y -r "$tools/micromamba" -p "$prefix" \
        --override-channels -c conda-forge "${oneapi_packages[@]}" &&
        logged wheels "$prefix/bin/pip" install --no-deps --ignore-installed "${oneapi_wheels[@]}" &&
        echo "$wanted" >"$prefix/installed" || true
}

# Unpacks sid's packages in a folder of their own. The system's apt and its lists are left alone.
unpack_sid() {
    local prefix=$1 mirror=$2 package
    shift 2
    local work=$prefix/apt
    local apt=(
        apt-get -o Dir::Etc::SourceList="$work/sid.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Lists="$work/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$work"
        -o Debug::NoLocking=true -o APT::Update::Error-Mode=any
    )
    mkdir -p "$work"/{lists,archives}/partial
    echo "deb $mirror sid main" >"$work/sid.list"
    "${apt[@]}" update && "${apt[@]}" install -y --download-only --no-install-recommends "$@" || return
    for package in "$work"/archives/*.deb; do
        dpkg -x "$package" "$prefix" || return
    done
    rm -rf "$work"
}

install_intel() {
    local prefix=$tools/intel mirror=
    if [[ -n ${ZERUN_TEST_INTEL:-} ]] || holds "$prefix" "${intel_packages[*]}"; then
        return
    elif [[ $(. /etc/os-release && echo "$ID") == debian && $(uname -m) == x86_64 ]]; then
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' \
            "Release: $(. /etc/os-release && echo "${VERSION_CODENAME:-sid}")" | sed -n 1p)
    fi
    if [[ -z $mirror ]]; then
        say "the tests on Intel's current driver need Debian on x86-64, or ZERUN_TEST_INTEL"
        return
    fi
    say "installing ${intel_packages[*]} from Debian sid in $prefix"
    rm -rf "$prefix"
    logged intel unpack_sid "$prefix" "$mirror" "${intel_packages[@]}" &&
        echo "${intel_packages[*]}" >"$prefix/installed" || true
}

# Returns once cargo can build. The rest goes on in the background until finish_installing.
start_installing() {
    mkdir -p "$tools"
    (flock 9 && install_oneapi) 9>"$tools/oneapi.lock" &
    (flock 9 && install_intel) 9>"$tools/intel.lock" &
    python3 -c 'import ensurepip' 2>/dev/null || build_packages+=(python3-venv)
    install_debian "${build_packages[@]}"
    (flock 9 && install_python) 9>"$tools/python.lock" &
    install_debian "${test_packages[@]}" &
}

finish_installing() {
    wait
    if [[ -z ${ZERUN_TEST_PYTHON:-} && -f $tools/python/installed ]]; then
        export ZERUN_TEST_PYTHON=$tools/python/bin/python
    fi
    if [[ -z ${ZERUN_TEST_ONEAPI:-} && -f $tools/oneapi/installed ]]; then
        export ZERUN_TEST_ONEAPI=$tools/oneapi
    fi
    if [[ -z ${ZERUN_TEST_INTEL:-} && -f $tools/intel/installed ]]; then
        export ZERUN_TEST_INTEL=$tools/intel
    fi
}
