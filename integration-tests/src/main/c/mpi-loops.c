/* The loops of io.weft.bench.MpiLoops, for Open MPI: once|turns WARM-UP-SECONDS SECONDS WORK... */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20, DOUBLES = MEBIBYTE / sizeof(double), FACES = 6, FACE_DOUBLES = 128 };

static int rank, size;
static _Alignas(64) char bytes[MEBIBYTE];
static _Alignas(64) double terms[DOUBLES], sums[DOUBLES];
static _Alignas(64) double faces[FACES][FACE_DOUBLES], ghosts[FACES][FACE_DOUBLES];

static void pass(int count, int sending) {
  if (sending) {
    MPI_Send(bytes, count, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(bytes, count, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

static void ping_pong(int trips) {
  for (int i = 0; i < trips; i++) {
    pass(8, rank % 2 == 0);
    pass(8, rank % 2 == 1);
  }
}

static void stream(int steps) {
  for (int i = 0; i < steps; i++) {
    pass(MEBIBYTE, rank % 2 == 0);
  }
  pass(1, rank % 2 == 1);
}

static void allreduce(int steps, int count) {
  for (int i = 0; i < steps; i++) {
    MPI_Allreduce(terms, sums, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  if (sums[count - 1] != size) {
    fprintf(stderr, "the sum is %g among %d ranks\n", sums[count - 1], size);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void halo(int steps, int count) {
  MPI_Request requests[2 * FACES];
  ghosts[FACES - 1][count - 1] = 0;
  for (int i = 0; i < steps; i++) {
    for (int face = 0; face < FACES; face++) {
      MPI_Irecv(ghosts[face], count, MPI_DOUBLE, rank ^ 1, face, MPI_COMM_WORLD, &requests[face]);
    }
    for (int face = 0; face < FACES; face++) {
      MPI_Isend(faces[face], count, MPI_DOUBLE, rank ^ 1, face, MPI_COMM_WORLD, &requests[FACES + face]);
    }
    MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
  }
  if (ghosts[FACES - 1][count - 1] != 1) {
    fprintf(stderr, "the last face did not arrive\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void time_work(const char *work, double seconds, int printed) {
  int steps = strstr(work, "-1m") ? 32 : 1000;
  double spent = 0;
  long done = 0;
  for (int more = 1; more;) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (strcmp(work, "pingpong-8") == 0) {
      ping_pong(steps / 2);
    } else if (strcmp(work, "stream-1m") == 0) {
      stream(steps);
    } else if (strcmp(work, "allreduce-8") == 0) {
      allreduce(steps, 1);
    } else if (strcmp(work, "allreduce-1m") == 0) {
      allreduce(steps, DOUBLES);
    } else if (strcmp(work, "halo-8") == 0) {
      halo(steps, 1);
    } else if (strcmp(work, "halo-1k") == 0) {
      halo(steps, FACE_DOUBLES);
    } else {
      fprintf(stderr, "no work is called %s\n", work);
      MPI_Abort(MPI_COMM_WORLD, 2);
    }
    spent += MPI_Wtime() - start;
    done += steps;
    more = spent < seconds;
    MPI_Bcast(&more, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (printed && rank == 0) {
    printf("%s %f\n", work, spent * 1e6 / done);
    fflush(stdout);
  }
}

/* A rank that waits in MPI spins, so between turns the others wait for a signal from rank 0. */
static void take_turns(char **works, double seconds, const sigset_t *start) {
  int pid = getpid(), pids[size], turn, received;
  MPI_Gather(&pid, 1, MPI_INT, pids, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == 0) {
    puts("ready");
    fflush(stdout);
  }
  for (;;) {
    if (rank == 0) {
      if (scanf("%d", &turn) != 1) {
        turn = -1;
      }
      for (int other = 1; other < size; other++) {
        kill(pids[other], SIGUSR1);
      }
    } else {
      sigwait(start, &received);
    }
    MPI_Bcast(&turn, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (turn < 0) {
      return;
    }
    time_work(works[turn], seconds, 0);
    time_work(works[turn], seconds, 1);
  }
}

int main(int argc, char **argv) {
  /* Before MPI starts threads, which inherit the mask. */
  sigset_t start;
  sigemptyset(&start);
  sigaddset(&start, SIGUSR1);
  sigprocmask(SIG_BLOCK, &start, NULL);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  /* Pages that were never written would all be the kernel's one page of zeros. */
  memset(bytes, 1, sizeof bytes);
  for (int i = 0; i < DOUBLES; i++) {
    terms[i] = 1;
  }
  memcpy(faces, terms, sizeof faces);
  for (int i = 4; i < argc; i++) {
    time_work(argv[i], atof(argv[2]) / (argc - 4), 0);
  }
  if (strcmp(argv[1], "turns") == 0) {
    take_turns(argv + 4, atof(argv[3]), &start);
  } else {
    for (int i = 4; i < argc; i++) {
      time_work(argv[i], atof(argv[3]), 1);
    }
  }
  return MPI_Finalize();
}
