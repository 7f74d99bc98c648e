// A fault of a call in one module is returned, once, by `synchronize` in another.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

namespace {

bool module_does(const char* path, const char* name) {
  void* const loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  void* const function = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  const bool passed = function != nullptr && reinterpret_cast<bool (*)()>(function)();
  if (!passed) std::fprintf(stderr, "%s of %s: %s\n", name, path, function == nullptr ? dlerror() : "false");
  return passed;
}

}  // namespace

int main(int count, char** paths) {
  // The second module is loaded only after the first has made the record.
  const bool passed = count == 3 && module_does(paths[1], "module_causes_a_fault") &&
                      module_does(paths[2], "module_hears_of_it") && module_does(paths[1], "module_hears_nothing") &&
                      module_does(paths[2], "module_causes_a_fault") && module_does(paths[1], "module_hears_of_it");
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
