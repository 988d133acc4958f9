/* Each PE of OpenSHMEM writes 1 MiB into the next one's memory. */
#include <shmem.h>
#include <stdio.h>
#include <unistd.h>

enum { COUNT = 1 << 18 };

static int source[COUNT];

int main(void) {
  char host[256];
  shmem_init();
  int pe = shmem_my_pe(), pes = shmem_n_pes();
  int *target = shmem_malloc(sizeof source);
  for (int i = 0; i < COUNT; i++) source[i] = pe + i;
  shmem_int_put(target, source, COUNT, (pe + 1) % pes);
  shmem_barrier_all();
  for (int i = 0; i < COUNT; i++) {
    if (target[i] != (pe + pes - 1) % pes + i) shmem_global_exit(3);
  }
  gethostname(host, sizeof host);
  printf("shmem %d %s\n", pe, host);
  shmem_finalize();
  return 0;
}
