/* bind, listen, accept, and the addresses that a socket reports. */
#include "shim.h"

static bool is_own(in_addr_t address) {
  return address == identity()->real_address || address == LOCAL_ALIAS;
}

HOOK int bind(int fd, const struct sockaddr *name, socklen_t size) {
  struct endpoint local;
  if (!read_endpoint(name, size, &local) || !identity() ||
      local.address != identity()->virtual_address) {
    return next()->bind(fd, name, size);
  }
  sa_family_t family;
  memcpy(&family, name, sizeof family);
  local.address = own_address();
  struct socket_name real = to_name(family, local);
  return next()->bind(fd, &real.any, real.size);
}

HOOK int listen(int fd, int backlog) {
  if (next()->listen(fd, backlog) != 0) return -1;
  KEEP_ERRNO;
  struct request request = {.operation = LISTEN};
  if (identity() && local_endpoint(fd, &request.local) && is_tcp(fd) &&
      (request.local.address == INADDR_ANY || is_own(request.local.address)) &&
      socket_option(fd, IPPROTO_IPV6, IPV6_V6ONLY) != 1) {
    struct reply reply;
    request.inode = socket_inode(fd);
    agent_ask(&request, &reply);
  }
  return 0;
}

static void translate_peer(int fd, struct socket_name *name) {
  KEEP_ERRNO;
  struct request request = {.operation = PEER};
  if (!read_endpoint(&name->any, name->size, &request.remote) ||
      !local_endpoint(fd, &request.local)) {
    return;
  }
  struct endpoint peer = request.remote;
  bool local_is_own = is_own(request.local.address);
  if (!local_is_own && !is_own(peer.address) && peer.address != AGENT_ADDRESS) return;
  struct reply reply;
  request.inode = socket_inode(fd);
  if (is_tcp(fd) && agent_ask(&request, &reply) == OK) {
    peer = reply.endpoint;
  } else if (is_own(peer.address) || request.local.address == LOCAL_ALIAS) {
    peer.address = identity()->virtual_address;
  }
  *name = to_name(name->any.sa_family, peer);
}

static bool has_virtual_peer(int fd, socklen_t size) {
  /* Unlike getpeername, this works while the socket is connecting. */
  struct socket_name name;
  struct endpoint peer;
  return getsockopt(fd, SOL_SOCKET, SO_PEERNAME, &name.any, &size) == 0 &&
         read_endpoint(&name.any, size, &peer) &&
         (peer.address == AGENT_ADDRESS || peer.address == LOCAL_ALIAS);
}

static void translate_local(int fd, struct socket_name *name) {
  KEEP_ERRNO;
  struct endpoint local;
  if (!read_endpoint(&name->any, name->size, &local) || local.address == INADDR_ANY) return;
  /* With a UDP socket, a program asks for its own address, whichever interface the route takes. */
  if (is_own(local.address) ||
      (is_loopback(local.address) ? has_virtual_peer(fd, name->size)
                                  : socket_option(fd, SOL_SOCKET, SO_TYPE) == SOCK_DGRAM &&
                                        !IN_MULTICAST(ntohl(local.address)))) {
    local.address = identity()->virtual_address;
    *name = to_name(name->any.sa_family, local);
  }
}

/* Truncates, and reports the full size, as the kernel does. */
static void copy_out(const struct socket_name *name, struct sockaddr *out, socklen_t *size) {
  if (out && size) {
    memcpy(out, name, name->size < *size ? name->size : *size);
    *size = name->size;
  }
}

/* The agent is asked even if the program wants no address: it learns who took the connection. */
static int accepted(int fd, struct socket_name *peer, struct sockaddr *out, socklen_t *size) {
  if (fd >= 0) {
    translate_peer(fd, peer);
    copy_out(peer, out, size);
  }
  return fd;
}

HOOK int accept(int fd, struct sockaddr *out, socklen_t *size) {
  if (!identity()) return next()->accept(fd, out, size);
  struct socket_name peer = {.size = sizeof peer.storage};
  return accepted(next()->accept(fd, &peer.any, &peer.size), &peer, out, size);
}

HOOK int accept4(int fd, struct sockaddr *out, socklen_t *size, int flags) {
  if (!identity()) return next()->accept4(fd, out, size, flags);
  struct socket_name peer = {.size = sizeof peer.storage};
  return accepted(next()->accept4(fd, &peer.any, &peer.size, flags), &peer, out, size);
}

HOOK int getpeername(int fd, struct sockaddr *out, socklen_t *size) {
  if (!identity() || !out || !size) return next()->getpeername(fd, out, size);
  struct socket_name peer = {.size = sizeof peer.storage};
  if (next()->getpeername(fd, &peer.any, &peer.size) != 0) return -1;
  translate_peer(fd, &peer);
  copy_out(&peer, out, size);
  return 0;
}

HOOK int getsockname(int fd, struct sockaddr *out, socklen_t *size) {
  if (!identity() || !out || !size) return next()->getsockname(fd, out, size);
  struct socket_name local = {.size = sizeof local.storage};
  if (next()->getsockname(fd, &local.any, &local.size) != 0) return -1;
  translate_local(fd, &local);
  copy_out(&local, out, size);
  return 0;
}
