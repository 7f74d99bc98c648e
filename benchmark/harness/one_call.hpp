// A one-call function as a contender.
#pragma once

#include <wavesort/device/call_options.hpp>

#include "harness/rows.hpp"

namespace bench {

/// `call(options)` gets the scratch, or the query for its size.
template <class Options = wavesort::call_options, class Call>
contender one_call(const char* name, const Call& call) {
  return {name, [call](void* scratch, std::size_t& bytes) {
            return static_cast<int>(
                call(Options{.scratch = {scratch, bytes}, .scratch_needed = scratch == nullptr ? &bytes : nullptr}));
          }};
}

}  // namespace bench
