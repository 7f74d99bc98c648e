# shellcheck shell=bash
# Finds this machine's GPUs, and checks that there is a compiler for them. Source it after dependencies.sh.

machine= # the folder that holds /sys and /dev

# Prints the name of each AMD GPU, in HIP's order. The kernel driver lists CPUs too, with a version of zero. WSL has no
# such driver.
amd_gpus() {
  local node version
  if [[ -e $machine/dev/kfd ]]; then
    while read -r node; do
      version=$(sed -n 's/^gfx_target_version //p' "$node/properties" 2>/dev/null)
      if ((version)); then printf 'gfx%d%x%x\n' $((version / 10000)) $((version / 100 % 100)) $((version % 100)); fi
    done < <(printf '%s\n' "$machine"/sys/class/kfd/kfd/topology/nodes/* | sort -V)
  elif [[ -e $machine/dev/dxg ]] && have rocminfo; then
    rocminfo 2>/dev/null | sed -nE 's/^ *Name: +(gfx[0-9a-f]+) *$/\1/p'
  fi
}

is_integrated() { [[ $1 =~ ^gfx(902|909|90c|1013|103[3567]|1103|115.)$ ]]; }
has_nvidia_gpu() { have nvidia-smi && [[ $(nvidia-smi -L 2>/dev/null) == *'GPU '[0-9]* ]]; }

# Sets amd_gpu and amd_gpu_number to the first discrete one, or else the first. With none, amd_gpu is empty.
choose_amd_gpu() {
  local name number=0
  amd_gpu=
  for name in $(amd_gpus); do
    if [[ -z $amd_gpu ]] || { is_integrated "$amd_gpu" && ! is_integrated "$name"; }; then
      # shellcheck disable=SC2034 # ./run reads it
      amd_gpu=$name amd_gpu_number=$number
    fi
    number=$((number + 1))
  done
}

# Prints the platform of the best GPU. It follows choose_amd_gpu.
best_platform() {
  if [[ -n $amd_gpu ]] && ! is_integrated "$amd_gpu"; then
    echo amd
  elif has_nvidia_gpu; then
    echo nvidia
  elif [[ -n $amd_gpu ]]; then
    echo amd
  else
    echo emulator
  fi
}

at_least() { printf '%s\n%s\n' "$2" "$1" | sort -CV; }

# Prints the version of PACKAGE that apt would install, if there is one.
offered_version() { LC_ALL=C apt-cache policy "$1" 2>/dev/null | sed -nE 's/^ *Candidate: ([0-9]+:)?([0-9][0-9.]*).*/\2/p'; }

# check_amd_compiler GFX installs nothing.
check_amd_compiler() {
  local needed=5.2 offered advice="Install AMD's ROCm (https://rocm.docs.amd.com), or run on the CPU: ./run example emulator"
  if have hipcc; then
    hipcc --offload-arch="$1" -nogpulib -nogpuinc -E -x hip /dev/null >/dev/null 2>&1 ||
      die "$(command -v hipcc) cannot compile for this $1. $advice"
    return
  fi
  case $1 in
    gfx950) needed=7.0 ;;
    gfx12*) needed=6.2 ;;
    gfx94* | gfx115*) needed=6.0 ;;
    gfx11*) needed=5.5 ;;
  esac
  offered=$(offered_version hipcc)
  at_least "${offered:-$needed}" "$needed" || die "this $1 needs ROCm $needed, and apt offers $offered. $advice"
}

# It installs nothing.
check_nvidia_compiler() {
  local nvcc=${CUDACXX:-nvcc} capability version advice="Install NVIDIA's toolkit (https://developer.nvidia.com/cuda-downloads)"
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed -n 1p)
  at_least "$capability" 7.0 || die "wavesort needs a GPU of compute capability 7.0 or later, and this is $capability."
  if have "$nvcc"; then
    version=$("$nvcc" --version | sed -nE 's/.*release ([0-9]+).*/\1/p')
    ((version >= 12)) || die "C++20 needs CUDA 12 or later, and this nvcc is of CUDA $version. Put a newer one on PATH."
    [[ $("$nvcc" --list-gpu-code)$'\n' == *"sm_${capability/./}"$'\n'* ]] ||
      die "the nvcc of CUDA $version cannot compile for this GPU, an sm_${capability/./}. $advice in a version that can."
    return
  fi
  version=$(offered_version nvidia-cuda-toolkit)
  [[ -n $version ]] ||
    die "there is no nvcc, and apt offers none. $advice, or enable Debian's contrib and non-free, or Ubuntu's multiverse."
  at_least "$version" 12 || die "C++20 needs CUDA 12 or later, and apt offers $version. $advice."
}
