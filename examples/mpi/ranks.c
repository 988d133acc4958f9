/* Prints where each rank runs, and a sum to which all have contributed. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int rank, size, length, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Get_processor_name(host, &length);
  MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d of %d on %s: the sum is %d\n", rank, size, host, sum);
  return MPI_Finalize();
}
