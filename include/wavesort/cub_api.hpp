// The sorts and scans under the names that hipCUB and CUB give them. To switch a program over, write
// `namespace hipcub = wavesort::cub_api;`.
#pragma once

#include <wavesort/cub_api/block_sorts.hpp>
#include <wavesort/cub_api/device_merge_sort.hpp>
#include <wavesort/cub_api/device_radix_sorts.hpp>
#include <wavesort/cub_api/device_scan.hpp>
