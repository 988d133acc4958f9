/* Socket addresses, and what the kernel knows about a socket. */
#include "shim.h"

#include <stddef.h>
#include <sys/stat.h>

#define V4_IN_V6_OFFSET 12

bool is_virtual(in_addr_t address) {
  return (address & VIRTUAL_NETMASK) == VIRTUAL_NETWORK && ntohl(address) >> 24 != 255;
}

bool is_loopback(in_addr_t address) { return ntohl(address) >> 24 == 127; }

/* The program's buffer need not be aligned, so it is copied. */
bool read_endpoint(const struct sockaddr *name, socklen_t size, struct endpoint *out) {
  struct socket_name copy;
  if (!name || size < sizeof copy.v4) return false;
  memcpy(&copy, name, size < sizeof copy.v6 ? size : sizeof copy.v6);
  if (copy.any.sa_family == AF_INET) {
    *out = (struct endpoint){.address = copy.v4.sin_addr.s_addr, .port = copy.v4.sin_port};
    return true;
  }
  if (copy.any.sa_family != AF_INET6 || size < offsetof(struct sockaddr_in6, sin6_scope_id) ||
      !IN6_IS_ADDR_V4MAPPED(&copy.v6.sin6_addr)) {
    return false;
  }
  *out = (struct endpoint){.port = copy.v6.sin6_port};
  memcpy(&out->address, copy.v6.sin6_addr.s6_addr + V4_IN_V6_OFFSET, sizeof out->address);
  return true;
}

struct socket_name to_name(sa_family_t family, struct endpoint endpoint) {
  struct socket_name name = {.storage = {.ss_family = family}};
  if (family == AF_INET) {
    name.v4.sin_addr.s_addr = endpoint.address;
    name.v4.sin_port = endpoint.port;
    name.size = sizeof name.v4;
  } else {
    uint8_t *v4 = name.v6.sin6_addr.s6_addr + V4_IN_V6_OFFSET;
    v4[-2] = v4[-1] = 0xff;
    memcpy(v4, &endpoint.address, sizeof endpoint.address);
    name.v6.sin6_port = endpoint.port;
    name.size = sizeof name.v6;
  }
  return name;
}

in_addr_t own_address(void) {
  KEEP_ERRNO;
  struct endpoint real = {.address = identity()->real_address};
  int probe = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (probe < 0) return real.address;
  bool lost = bind_endpoint(probe, AF_INET, real) != 0 && errno == EADDRNOTAVAIL;
  syscall(SYS_close, probe);
  return lost ? LOCAL_ALIAS : real.address;
}

bool local_endpoint(int fd, struct endpoint *out) {
  struct socket_name name = {.size = sizeof name.storage};
  if (syscall(SYS_getsockname, fd, &name.any, &name.size) != 0) return false;
  if (name.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&name.v6.sin6_addr)) {
    *out = (struct endpoint){.address = INADDR_ANY, .port = name.v6.sin6_port};
    return true;
  }
  return read_endpoint(&name.any, name.size, out);
}

uint32_t socket_inode(int fd) {
  struct stat status;
  /* The C library has had a function fstat only since glibc 2.33. */
  return syscall(SYS_fstat, fd, &status) == 0 ? htonl((uint32_t)status.st_ino) : 0;
}

int socket_option(int fd, int level, int option) {
  int value;
  socklen_t size = sizeof value;
  return getsockopt(fd, level, option, &value, &size) == 0 ? value : -1;
}

bool is_tcp(int fd) {
  return socket_option(fd, SOL_SOCKET, SO_TYPE) == SOCK_STREAM &&
         socket_option(fd, SOL_SOCKET, SO_PROTOCOL) != IPPROTO_SCTP;
}

int bind_endpoint(int fd, sa_family_t family, struct endpoint endpoint) {
  struct socket_name name = to_name(family, endpoint);
  return (int)syscall(SYS_bind, fd, &name.any, name.size);
}

/* Returns a socket to the state that it had before connect. */
void disconnect(int fd) {
  struct sockaddr none = {.sa_family = AF_UNSPEC};
  syscall(SYS_connect, fd, &none, sizeof none);
  socket_option(fd, SOL_SOCKET, SO_ERROR); /* Reading the error clears it. */
}
