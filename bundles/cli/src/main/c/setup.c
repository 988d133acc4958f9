/* Finds the wrapped functions and reads the node's identity, once for each process image. */
#include "shim.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

/*
 * glibc 2.34 moved dlsym from libdl to libc, under a new version. The old version works on both
 * sides of that move, so a library that is built on a new system loads on an old one.
 */
#if defined(__GLIBC__) && defined(__x86_64__)
__asm__(".symver dlsym, dlsym@GLIBC_2.2.5");
#elif defined(__GLIBC__) && (defined(__aarch64__) || (defined(__powerpc64__) && _CALL_ELF == 2))
__asm__(".symver dlsym, dlsym@GLIBC_2.17");
#endif

static struct wrapped wrapped;
static struct identity node;
static struct sockaddr_un agent = {.sun_family = AF_UNIX};
static bool active;
static bool loaded;

static bool join_path(char *path, size_t capacity, const char *folder, const char *file) {
  size_t folder_length = strlen(folder);
  size_t file_size = strlen(file) + 1;
  if (folder_length + file_size > capacity) return false;
  memcpy(mempcpy(path, folder, folder_length), file, file_size);
  return true;
}

static bool read_identity(void) {
  const char *folder = secure_getenv("WEFT_RUN");
  char path[sizeof agent.sun_path];
  if (!folder || !join_path(path, sizeof path, folder, "/identity") ||
      !join_path(agent.sun_path, sizeof agent.sun_path, folder, "/agent.sock")) {
    return false;
  }
  long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (fd < 0) return false;
  long count = syscall(SYS_read, fd, &node, sizeof node);
  /* By this mapping "weft run" finds a process that has overwritten its environment. */
  syscall(SYS_mmap, NULL, sizeof node, PROT_NONE, MAP_PRIVATE, fd, 0L);
  syscall(SYS_close, fd);
  return count == sizeof node && node.host_name[MAX_HOST_NAME] == '\0';
}

/*
 * This runs before main, so that no hook calls dlsym in a signal handler or after a fork. Another
 * library's constructor may call a hook earlier. Threads that race here store the same values.
 */
__attribute__((constructor)) static void load(void) {
  if (__atomic_load_n(&loaded, __ATOMIC_ACQUIRE)) return;
  KEEP_ERRNO;
#define FIND(name) wrapped.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);
  WRAPPED_FUNCTIONS(FIND)
  active = read_identity();
  __atomic_store_n(&loaded, true, __ATOMIC_RELEASE);
}

/*
 * AddressSanitizer ends a program in which any library comes before its own, for fear that it
 * replaces malloc. This one does not. A program's own definition and ASAN_OPTIONS still win.
 */
const char *__asan_default_options(void);
HOOK const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

const struct wrapped *next(void) {
  load();
  return &wrapped;
}

const struct identity *identity(void) {
  load();
  return active ? &node : NULL;
}

const struct sockaddr_un *agent_address(void) { return &agent; }
