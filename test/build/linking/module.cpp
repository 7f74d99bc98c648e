// A module, as a Python extension is. Each function returns whether the library answered as it should.
#include <cstring>
#include <wavesort/device/gather.hpp>

extern "C" bool module_causes_a_fault() {
  int* items = nullptr;
  return hipMalloc(&items, 2 * sizeof(int)) == hipSuccess && hipMemset(items, 0xff, sizeof(int)) == hipSuccess &&
         wavesort::gather(items, items, items + 1, 1) == hipSuccess && hipFree(items) == hipSuccess;
}

extern "C" bool module_hears_of_it() {
  return wavesort::synchronize() == hipErrorInvalidValue &&
         std::strcmp(wavesort::last_error_message(), "indices[0] is -1, outside its group of 1 items") == 0;
}

extern "C" bool module_hears_nothing() { return wavesort::synchronize() == hipSuccess; }
