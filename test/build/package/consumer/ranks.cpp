// Linking shows that the target brings MPI.
#include <wavesort/mpi.hpp>

int main() {
  int started = 0;
  MPI_Initialized(&started);
  return started;
}
