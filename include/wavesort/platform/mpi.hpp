// MPI, and whether it takes this platform's device pointers. Only <wavesort/mpi.hpp> brings it in.
#pragma once

#include <mpi.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

#include <wavesort/platform/platform.hpp>

namespace wavesort::inline WAVESORT_RELEASE::detail {

/// The standard has no such query, so this knows those of Open MPI and of MPICH and its descendants.
inline bool mpi_takes_device_memory() {
  int answer = 0;
#if defined(WAVESORT_EMULATOR)
#elif defined(__CUDACC__) && defined(OMPI_HAVE_MPI_EXT_CUDA)
  answer = MPIX_Query_cuda_support();
#elif defined(__CUDACC__) && defined(MPIX_GPU_SUPPORT_CUDA)
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &answer);
#elif !defined(__CUDACC__) && defined(OMPI_HAVE_MPI_EXT_ROCM)
  answer = MPIX_Query_rocm_support();
#elif !defined(__CUDACC__) && defined(MPIX_GPU_SUPPORT_HIP)
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &answer);
#endif
  return answer != 0;
}

}  // namespace wavesort::inline WAVESORT_RELEASE::detail
