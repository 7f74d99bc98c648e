// Code in C++17 calls a sort. With no keys it needs no GPU.
#include <cstdio>

#include "sorts.hpp"

int main() {
  const char* const failure = sort_on_device(nullptr, 0);
  std::printf("%s, from code whose __cplusplus is %ld\n", failure == nullptr ? "Sorted" : failure, __cplusplus);
  return failure == nullptr ? 0 : 1;
}
