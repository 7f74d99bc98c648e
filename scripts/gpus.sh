# shellcheck shell=bash
# Finds this machine's GPUs, and checks that there is a compiler for them. Source it after dependencies.sh.

machine= # the folder that holds /sys and /dev

# Prints a line for each AMD GPU, in HIP's order: its name, and its node's number. The kernel driver lists CPUs too, with
# a version of zero. WSL has no such driver.
amd_gpus() {
  local node version
  if [[ -e $machine/dev/kfd ]]; then
    while read -r node; do
      version=$(sed -n 's/^gfx_target_version //p' "$node/properties" 2>/dev/null)
      if ((version)); then
        printf 'gfx%d%x%x %s\n' $((version / 10000)) $((version / 100 % 100)) $((version % 100)) "${node##*/}"
      fi
    done < <(printf '%s\n' "$machine"/sys/class/kfd/kfd/topology/nodes/* | sort -V)
  elif [[ -e $machine/dev/dxg ]] && have rocminfo; then
    rocminfo 2>/dev/null | sed -nE 's/^ *Name: +(gfx[0-9a-f]+) *$/\1/p'
  fi
}

is_integrated() { [[ $1 =~ ^gfx(902|909|90c|1013|103[3567]|1103|115.)$ ]]; }
has_nvidia_gpu() { have nvidia-smi && [[ $(nvidia-smi -L 2>/dev/null) == *'GPU '[0-9]* ]]; }

# Sets amd_gpu, amd_gpu_number and amd_gpu_node to the first discrete one, or else the first. With none, amd_gpu is empty.
choose_amd_gpu() {
  local name node number=0
  amd_gpu=
  while read -r name node; do
    if [[ -z $amd_gpu ]] || { is_integrated "$amd_gpu" && ! is_integrated "$name"; }; then
      # shellcheck disable=SC2034 # ./run reads it
      amd_gpu=$name amd_gpu_number=$number amd_gpu_node=$node
    fi
    number=$((number + 1))
  done < <(amd_gpus)
}

# Prints the target whose code the runtime loads for the chosen GPU. An override for its node comes before that for all.
amd_target() {
  local variable
  for variable in "HSA_OVERRIDE_GFX_VERSION_$amd_gpu_node" HSA_OVERRIDE_GFX_VERSION; do
    [[ -v $variable ]] || continue
    [[ ${!variable} =~ ^([0-9]+)\.([0-9]+)\.([0-9]+)$ ]] ||
      die "$variable is '${!variable}', which ROCm refuses. Give three numbers, such as 10.3.0 for gfx1030, or unset it."
    printf 'gfx%d%x%x\n' $((10#${BASH_REMATCH[1]})) $((10#${BASH_REMATCH[2]})) $((10#${BASH_REMATCH[3]}))
    return
  done
  echo "$amd_gpu"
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

# check_amd_compiler GFX installs nothing.
check_amd_compiler() {
  local needed=5.2 offered advice="Install AMD's ROCm (https://rocm.docs.amd.com), or run on the CPU: ./run example emulator"
  if have hipcc; then
    hipcc --offload-arch="$1" -nogpuinc -E -x hip /dev/null >/dev/null 2>&1 ||
      die "$(command -v hipcc) cannot compile for this $1. $advice"
    return
  fi
  case $1 in
    gfx125*) needed=7.2 ;;
    gfx950) needed=7.0 ;;
    gfx12*) needed=6.2 ;;
    gfx94* | gfx115*) needed=6.0 ;;
    gfx11*) needed=5.5 ;;
  esac
  offered=$(offered_version "$(rocm_packages | cut -d ' ' -f 1)")
  at_least "${offered:-$needed}" "$needed" || die "this $1 needs ROCm $needed, and apt offers $offered. $advice"
}

# It installs nothing.
check_nvidia_compiler() {
  local nvcc=${CUDACXX:-nvcc} needed=12.4 capability version
  local advice="Install NVIDIA's toolkit (https://developer.nvidia.com/cuda-downloads)"
  capability=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed -n 1p)
  at_least "$capability" 7.0 || die "wavesort needs a GPU of compute capability 7.0 or later, and this is $capability."
  if have "$nvcc"; then
    version=$("$nvcc" --version | sed -nE 's/.*release ([0-9]+\.[0-9]+).*/\1/p')
    at_least "$version" "$needed" || die "wavesort needs CUDA $needed or later, and $(command -v "$nvcc") is of CUDA $version." \
      "$advice, and put its nvcc first on PATH or name it in CUDACXX."
    [[ $("$nvcc" --list-gpu-code)$'\n' == *"sm_${capability/./}"$'\n'* ]] ||
      die "the nvcc of CUDA $version cannot compile for this GPU, an sm_${capability/./}. $advice in a version that can."
    return
  fi
  version=$(offered_version nvidia-cuda-toolkit)
  [[ -n $version ]] ||
    die "there is no nvcc, and apt offers none. $advice, or enable Debian's contrib and non-free, or Ubuntu's multiverse."
  at_least "$version" "$needed" || die "wavesort needs CUDA $needed or later, and apt offers $version. $advice."
}
