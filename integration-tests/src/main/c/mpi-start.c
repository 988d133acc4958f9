/* io.weft.bench.MpiStart, for Open MPI: [ROUND-TRIPS] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static char bytes[8];

static void pass(int peer, int sending) {
  if (sending) {
    MPI_Send(bytes, sizeof bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(bytes, sizeof bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (argc > 1) {
    int rank, trips = atoi(argv[1]);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double start = MPI_Wtime();
    for (int i = 0; i < trips; i++) {
      pass(1 - rank, rank == 0);
      pass(1 - rank, rank == 1);
    }
    if (rank == 0) {
      printf("%f\n", (MPI_Wtime() - start) * 1e3);
    }
  }
  return MPI_Finalize();
}
