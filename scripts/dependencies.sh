# shellcheck shell=bash
# Finds or installs the tools that ./run and .ci/run need. Source it from bash.

say() { printf '==> %s\n' "$*"; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

has_vendor_rocm() { [[ $vendor_rocm != /usr && -d $vendor_rocm/bin ]]; }

# Vendors' toolkits install outside the default PATH. AMD's comes before the distribution's, which is older. From
# ROCm 7.14 each version has a folder such as core-7.14, and only the complete installation links bin to one of them.
find_vendor_rocm() {
  local newest
  vendor_rocm=${ROCM_PATH:-/opt/rocm}
  newest=$(printf '%s\n' "$vendor_rocm"/core-[0-9]*.* | sort -V | tail -n 1)
  if ! has_vendor_rocm && [[ -d $newest ]]; then vendor_rocm=$newest; fi
  if has_vendor_rocm; then PATH=$vendor_rocm/bin:$PATH; fi
}
find_vendor_rocm
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin

cache=${WAVESORT_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/wavesort}
missing_packages=()

# need_program PROGRAM PACKAGE
need_program() { have "$1" || missing_packages+=("$2"); }

# need_header HEADER PACKAGE
need_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}" /usr /usr/local; do
    if [[ -e $prefix/include/$1 ]]; then return; fi
  done
  missing_packages+=("$2")
}

# For a package whose files do not tell whether it is there: Boost's headers come without its libraries. Where there
# is no dpkg, the build says what it lacks.
need_package() {
  if have dpkg-query && [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) != installed ]]; then
    missing_packages+=("$1")
  fi
}

# Prints the version of PACKAGE that apt would install, if there is one.
offered_version() { LC_ALL=C apt-cache policy "$1" 2>/dev/null | sed -nE 's/^ *Candidate: ([0-9]+:)?([0-9][0-9.]*).*/\2/p'; }

# Prints the packages of HIP and rocPRIM for the ROCm that is installed, or else for the newest kind that apt offers.
# The kinds do not work together, so what one lacks is never taken from another.
rocm_packages() {
  if has_vendor_rocm && [[ $(realpath "$vendor_rocm/bin") =~ /core-([0-9]+\.[0-9]+)/bin$ ]]; then
    echo amdrocm-{runtime,ccl}-dev"${BASH_REMATCH[1]}"
  elif has_vendor_rocm; then
    echo rocm-hip-runtime-dev rocprim-dev
  elif ! have hipcc && [[ -n $(offered_version amdrocm-runtime-dev) ]]; then
    echo amdrocm-{runtime,ccl}-dev
  elif ! have hipcc && [[ -n $(offered_version rocm-hip-runtime-dev) ]]; then
    echo rocm-hip-runtime-dev rocprim-dev
  else
    echo hipcc librocprim-dev
  fi
}

need_rocm() {
  local hip_package rocprim_package
  read -r hip_package rocprim_package < <(rocm_packages)
  if [[ $hip_package == hipcc ]]; then
    need_program hipcc "$hip_package"
    need_header rocprim/rocprim.hpp "$rocprim_package"
  else
    [[ -x $vendor_rocm/bin/hipcc && -e $vendor_rocm/include/hip/hip_runtime.h ]] || missing_packages+=("$hip_package")
    [[ -e $vendor_rocm/include/rocprim/rocprim.hpp ]] || missing_packages+=("$rocprim_package")
  fi
}

need_mpi() {
  need_program mpiexec openmpi-bin
  need_program mpicxx libopenmpi-dev
  # Debian's launcher brings the compiler's wrapper, but not its headers.
  if [[ $(command -v mpicxx) == /usr/bin/* && $(realpath /usr/bin/mpicxx) == */opal_wrapper ]]; then need_package libopenmpi-dev; fi
}

install_missing() {
  ((${#missing_packages[@]})) || return 0
  local packages=${missing_packages[*]} as_root=()
  have apt-get || die "this system has no apt-get. Install its equivalents of these Debian packages: $packages"
  if ((EUID != 0)); then
    have sudo || die "packages are missing, and there is no sudo. As root, run: apt-get install $packages"
    as_root=(sudo)
  fi
  say "Installing what is missing, by ${as_root[*]:+sudo }apt-get: $packages"
  # One unreachable source fails the update, though the packages may all come from others.
  "${as_root[@]}" apt-get update -qq || say "apt-get update failed; trying the package lists as they are"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    "${missing_packages[@]}" || die "the installation failed. As root, run: apt-get install $packages"
  missing_packages=()
  find_vendor_rocm
}

# conda_prefix VARIABLE PACKAGE... installs the packages once, and puts their prefix in the variable.
conda_prefix() {
  local variable=$1 folder
  shift
  folder=$cache/conda-$(cksum <<<"$*" | cut -d ' ' -f 1)
  if [[ ! -e $folder/complete ]]; then
    say "Installing from conda-forge into $folder: $*"
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"
    touch "$folder/complete"
  fi
  printf -v "$variable" %s "$folder"
}

# Sets `python` to one that can build and test the Python package. If the usual one cannot, one is fetched, whose
# frameworks are for the CPU.
find_python() {
  local prefix
  python=${WAVESORT_PYTHON:-python3}
  if "$python" -c 'import nanobind, numpy, pytest, scikit_build_core, torch' 2>/dev/null; then return; fi
  if [[ -n ${WAVESORT_PYTHON:-} || $1 != emulator ]] || ! have micromamba; then
    die "$python lacks a package. Run: $python -m pip install nanobind numpy pytest scikit-build-core torch"
  fi
  conda_prefix prefix python=3.12 pip python-build scikit-build-core=1 nanobind=2 pytest numpy mypy=1.20 \
    'pytorch=2.10=cpu_generic*' jax=0.10 'jaxlib=0.10=cpu*'
  python=$prefix/bin/python
}

# Exports WAVESORT_ROCM, a folder with ROCm 7's headers and device libraries. Debian has them only in its experimental
# suite, so they are unpacked into the cache, and the system's packages and sources are left alone.
fetch_rocm() {
  [[ -z ${WAVESORT_ROCM:-} ]] || return 0
  local folder=$cache/rocm package packages=(libamdhip64-dev librocprim-dev rocm-device-libs-22)
  export WAVESORT_ROCM=$folder/usr
  if [[ ! -e $folder/versions ]]; then
    local instead="Set WAVESORT_ROCM to a folder with the files of these, as under /usr: ${packages[*]}" mirror=
    # shellcheck disable=SC2016 # the variable is apt's
    if have apt-get; then mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p); fi
    [[ -n $mirror ]] || die "ROCm 7 comes from Debian's mirror, and apt knows of none. $instead"
    say "Unpacking from Debian's experimental suite into $folder: ${packages[*]}"
    rm -rf "$folder"
    mkdir -p "$folder"/apt/{lists/partial,archives/partial,none}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror experimental main" >"$folder/apt/list"
    local apt=(apt-get -qq -o Dir::Etc::sourcelist="$folder/apt/list" -o Dir::Etc::sourceparts="$folder/apt/none"
      -o Dir::State::lists="$folder/apt/lists" -o Dir::Cache="$folder/apt" -o APT::Sandbox::User="$(id -un)")
    (cd "$folder/apt" && "${apt[@]}" update && "${apt[@]}" download "${packages[@]/%//experimental}") ||
      die "Debian's experimental suite cannot be reached, or no longer has these packages. $instead"
    for package in "$folder"/apt/*.deb; do dpkg-deb --extract "$package" "$folder"; done
    for package in "$folder"/apt/*.deb; do dpkg-deb --show "$package"; done | xargs >"$folder/versions"
    rm -rf "$folder/apt"
  fi
  say "ROCm: $(<"$folder/versions")"
}

# need_toolchain PLATFORM
need_toolchain() {
  need_program cmake cmake
  need_program ninja ninja-build
  need_program "${CXX:-g++}" g++
  case $1 in
    emulator*)
      # A prefix of the user's own may hold Boost.
      [[ -n ${Boost_DIR:-}${BOOST_ROOT:-} ]] || need_package libboost-context-dev
      ;;
    amd) need_rocm ;;
    amd-interpreter)
      need_program clang++-22 clang-22
      need_program clang-offload-bundler-22 clang-tools-22
      need_program ld.lld-22 lld-22
      need_program llvm-objdump-22 llvm-22
      install_missing
      fetch_rocm
      ;;
    nvidia)
      need_program "${CUDACXX:-nvcc}" nvidia-cuda-toolkit
      ;;
  esac
}
