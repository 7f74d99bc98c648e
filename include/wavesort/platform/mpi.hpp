// Includes MPI, and detects whether it is GPU-aware: whether it accepts this platform's device pointers. Only
// <wavesort/mpi.hpp> depends on this file.
#pragma once

#include <mpi.h>
#if defined(OPEN_MPI)
#include <dlfcn.h>
#include <mpi-ext.h>
#endif

#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

// The MPI standard has no such query, so these use the extensions of Open MPI, and of MPICH and its derivatives. When
// in doubt they return false, which costs only time.

inline bool mpi_takes_cuda_memory() {
  int answer = 0;
#if defined(OMPI_HAVE_MPI_EXT_CUDA)
  answer = MPIX_Query_cuda_support();
#if OMPI_MAJOR_VERSION < 5
  // That query says only how Open MPI was built. This variable says whether the support is enabled. MPI_T could read it
  // too, but starting MPI_T loads every component and overwrites the program's thread level.
  const auto* const is_on = static_cast<const bool*>(dlsym(RTLD_DEFAULT, "opal_cuda_support"));
  if (is_on == nullptr || !*is_on) answer = 0;
#endif
#elif defined(MPIX_GPU_SUPPORT_CUDA)
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &answer);
#endif
  return answer != 0;
}

inline bool mpi_takes_rocm_memory() {
  int answer = 0;
#if defined(OMPI_HAVE_MPI_EXT_ROCM)
  answer = MPIX_Query_rocm_support();
#elif defined(MPIX_GPU_SUPPORT_HIP)
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &answer);
#endif
  return answer != 0;
}

inline bool mpi_takes_device_memory() {
#if defined(WAVESORT_EMULATOR)
  return false;
#elif defined(__CUDACC__)
  return mpi_takes_cuda_memory();
#else
  return mpi_takes_rocm_memory();
#endif
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
