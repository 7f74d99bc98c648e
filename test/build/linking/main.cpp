#include <cstdio>
#include <cstdlib>

#include "units.hpp"

int main() {
  const bool first = first_unit();
  const bool second = second_unit();
  std::printf("The first unit's sort is %s, and the second's is %s.\n", first ? "right" : "wrong",
              second ? "right" : "wrong");
  return first && second ? EXIT_SUCCESS : EXIT_FAILURE;
}
