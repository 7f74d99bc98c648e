# shellcheck shell=bash
# Finds or installs the tools that ./run and .ci/run need. Source it from bash.

say() { printf '==> %s\n' "$*"; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Vendors' toolkits install outside the default PATH.
for toolkit in "${ROCM_PATH:-/opt/rocm}" "${CUDA_HOME:-/usr/local/cuda}"; do
  if [[ -d $toolkit/bin ]]; then PATH=$PATH:$toolkit/bin; fi
done

missing_packages=()

# need_program PROGRAM PACKAGE
need_program() { have "$1" || missing_packages+=("$2"); }

# need_header HEADER PACKAGE
need_header() {
  local prefix prefixes
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}" /usr /usr/local "${ROCM_PATH:-/opt/rocm}"; do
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
    amd)
      need_program hipcc hipcc
      need_header rocprim/rocprim.hpp librocprim-dev
      ;;
    nvidia)
      need_program "${CUDACXX:-nvcc}" nvidia-cuda-toolkit
      ;;
  esac
}
