/* Checked all-to-all rounds of 1 MiB a pair: one, or as many as pass until the file argv[1] exists. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef COUNT
#define COUNT (1 << 18)
#endif

static unsigned value(int round, int from, int to, int index) {
  return round * 1000003u + from * 10007u + to * 101u + index;
}

int main(int argc, char **argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int rank, size, length;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Get_processor_name(host, &length);
  unsigned *out = calloc(size, COUNT * sizeof *out), *in = calloc(size, COUNT * sizeof *in);
  for (int round = 0, last = 0; !last; round++) {
    last = argc < 2 || access(argv[1], F_OK) == 0;
    MPI_Bcast(&last, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int i = 0; i < size * COUNT; i++) out[i] = value(round, rank, i / COUNT, i % COUNT);
    MPI_Alltoall(out, COUNT, MPI_UNSIGNED, in, COUNT, MPI_UNSIGNED, MPI_COMM_WORLD);
    for (int i = 0; i < size * COUNT; i++) {
      if (in[i] != value(round, i / COUNT, rank, i % COUNT)) MPI_Abort(MPI_COMM_WORLD, 3);
    }
    if (round == 0 && rank == 0 && !last) fputs("exchanging\n", stderr);
  }
  printf("c %d %s\n", rank, host);
  return MPI_Finalize();
}
