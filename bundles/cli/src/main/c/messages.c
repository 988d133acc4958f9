/*
 * Calls that can carry a datagram or a netlink message. On a TCP stream each costs a comparison:
 * no byte is copied, and no system call is added.
 */
#include "shim.h"

/* Returns the errno for a message to that address, or 0 if the kernel may have it. */
static int refusal(int fd, const void *name, socklen_t size, int flags) {
  struct endpoint target;
  if (!read_endpoint(name, size, &target) || !is_virtual(target.address) || !identity()) return 0;
  /* The error of a host with TCP Fast Open turned off, on which programs fall back to connect. */
  if (flags & MSG_FASTOPEN) return EOPNOTSUPP;
  /* A stream ignores the address, and the kernel reports a bad descriptor. */
  int type = socket_option(fd, SOL_SOCKET, SO_TYPE);
  return type < 0 || type == SOCK_STREAM ? 0 : ENETUNREACH;
}

HOOK ssize_t sendto(int fd, const void *buffer, size_t size, int flags, const struct sockaddr *name,
                    socklen_t name_size) {
  int error = refusal(fd, name, name_size, flags);
  return error ? fail(error) : next()->sendto(fd, buffer, size, flags, name, name_size);
}

HOOK ssize_t sendmsg(int fd, const struct msghdr *message, int flags) {
  if (!message || !message->msg_name || message->msg_namelen < sizeof(sa_family_t)) {
    return next()->sendmsg(fd, message, flags);
  }
  sa_family_t family;
  memcpy(&family, message->msg_name, sizeof family);
  if (family == AF_NETLINK) return send_route_request(fd, message, flags);
  int error = refusal(fd, message->msg_name, message->msg_namelen, flags);
  return error ? fail(error) : next()->sendmsg(fd, message, flags);
}

/* As in the kernel, the messages before a bad one are sent. */
HOOK int sendmmsg(int fd, struct mmsghdr *messages, unsigned int count, int flags) {
  for (unsigned int i = 0; messages && i < count; i++) {
    int error = refusal(fd, messages[i].msg_hdr.msg_name, messages[i].msg_hdr.msg_namelen, flags);
    if (error) return i == 0 ? fail(error) : next()->sendmmsg(fd, messages, i, flags);
  }
  return next()->sendmmsg(fd, messages, count, flags);
}

/* With MSG_TRUNC the count can exceed the buffer. */
static ssize_t received(int fd, void *buffer, size_t capacity, ssize_t count) {
  if (count > 0 && buffer) {
    size_t size = (size_t)count < capacity ? (size_t)count : capacity;
    if (looks_like_route(buffer, size)) translate_routes(fd, buffer, size);
  }
  return count;
}

HOOK ssize_t recv(int fd, void *buffer, size_t size, int flags) {
  return received(fd, buffer, size, next()->recv(fd, buffer, size, flags));
}

HOOK ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t capacity, int flags) {
  return received(fd, buffer, size, next()->__recv_chk(fd, buffer, size, capacity, flags));
}

HOOK ssize_t recvmsg(int fd, struct msghdr *message, int flags) {
  ssize_t count = next()->recvmsg(fd, message, flags);
  if (count <= 0 || message->msg_iovlen == 0) return count;
  return received(fd, message->msg_iov->iov_base, message->msg_iov->iov_len, count);
}
