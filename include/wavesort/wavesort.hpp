// Includes the whole library and the HIP runtime, except for <wavesort/mpi.hpp> and <wavesort/cub_api.hpp>.
#pragma once

#include <wavesort/block/bitonic_sort.hpp>
#include <wavesort/block/exchange.hpp>
#include <wavesort/block/merge_sort.hpp>
#include <wavesort/block/odd_even_merge_sort.hpp>
#include <wavesort/block/radix_rank.hpp>
#include <wavesort/block/radix_sort.hpp>
#include <wavesort/block/scan.hpp>
#include <wavesort/core/merge_path.hpp>
#include <wavesort/device/batched_sort.hpp>
#include <wavesort/device/columns.hpp>
#include <wavesort/device/gather.hpp>
#include <wavesort/device/low_memory_sort.hpp>
#include <wavesort/device/merge.hpp>
#include <wavesort/device/radix_sort.hpp>
#include <wavesort/device/scan.hpp>
#include <wavesort/device/search.hpp>
#include <wavesort/device/select.hpp>
#include <wavesort/device/sort.hpp>
#include <wavesort/device/sort_by.hpp>
#include <wavesort/device/synchronize.hpp>
#include <wavesort/version.hpp>
#include <wavesort/warp/bitonic_sort.hpp>
#include <wavesort/warp/match.hpp>
#include <wavesort/warp/scan.hpp>
