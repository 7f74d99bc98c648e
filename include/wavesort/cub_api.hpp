// hipCUB's and CUB's names for the sorts and scans. `namespace hipcub = wavesort::cub_api;` moves a program to them.
#pragma once

#include <wavesort/cub_api/block_sorts.hpp>
#include <wavesort/cub_api/device_merge_sort.hpp>
#include <wavesort/cub_api/device_radix_sorts.hpp>
#include <wavesort/cub_api/device_scan.hpp>
