/*
 * connect to a virtual address. The agent names either the listener's real address, or a loopback
 * port of its own. That port leaves the socket in SYN_SENT until the far end has answered.
 */
#include "shim.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <sys/time.h>

struct attempt {
  int fd;
  sa_family_t family;
  struct request request;
  struct socket_name target; /* the real address to dial */
  bool interrupted;
};

static int error_of(enum status status) {
  switch (status) {
    case REFUSED: return ECONNREFUSED;
    case UNREACHABLE: return EHOSTUNREACH;
    case TIMED_OUT: return ETIMEDOUT;
    case NO_RESOURCES: return ENOBUFS;
    default: return ENETDOWN;
  }
}

static bool has_send_timeout(int fd) {
  struct timeval timeout = {0};
  socklen_t size = sizeof timeout;
  getsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, &size);
  return timeout.tv_sec != 0 || timeout.tv_usec != 0;
}

/* Returns whether a socket is neither connected, connecting nor listening. */
static bool is_idle(int fd) {
  uint8_t state = TCP_CLOSE; /* the first field of struct tcp_info */
  socklen_t size = sizeof state;
  getsockopt(fd, IPPROTO_TCP, TCP_INFO, &state, &size);
  return state == TCP_CLOSE;
}

static bool send_source(struct attempt *attempt, int agent) {
  attempt->request.operation = SOURCE;
  return local_endpoint(attempt->fd, &attempt->request.local) &&
         agent_send(agent, &attempt->request);
}

/* The agent answers within seconds. A signal that comes meanwhile is reported afterwards. */
static enum status receive_route(struct attempt *attempt, int agent, struct reply *reply) {
  enum status status = agent_receive(agent, reply, STOP_WAITING);
  if (status != INTERRUPTED) return status;
  attempt->interrupted = true;
  return agent_receive(agent, reply, KEEP_WAITING);
}

/*
 * Gives the socket the port by which the far agent will know it. What the program has bound stays,
 * but with IP_BIND_ADDRESS_NO_PORT, as libfabric uses it, that is only an address.
 */
static void bind_source(const struct attempt *attempt, struct endpoint source) {
  struct endpoint local;
  if (local_endpoint(attempt->fd, &local) && local.address != INADDR_ANY) source = local;
  int off = 0;
  setsockopt(attempt->fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &off, sizeof off);
  bind_endpoint(attempt->fd, attempt->family, source); /* This fails if it has a port. */
}

static enum status find_route(struct attempt *attempt, int agent) {
  struct reply reply = {0};
  if (!agent_send(agent, &attempt->request)) return NO_AGENT;
  enum status status = receive_route(attempt, agent, &reply);
  if (status == BIND_SOURCE) {
    bind_source(attempt, reply.endpoint);
    status = send_source(attempt, agent) ? receive_route(attempt, agent, &reply) : NO_AGENT;
  }
  attempt->target = to_name(attempt->family, reply.endpoint);
  return status;
}

/* Sends the SYN without waiting, whatever the socket's mode. Returns 0 or an errno. */
static int start(const struct attempt *attempt) {
  long flags = syscall(SYS_fcntl, attempt->fd, F_GETFL);
  bool blocking = !(flags & O_NONBLOCK);
  if (blocking) syscall(SYS_fcntl, attempt->fd, F_SETFL, flags | O_NONBLOCK);
  long result = syscall(SYS_connect, attempt->fd, &attempt->target.any, attempt->target.size);
  int error = result == 0 || errno == EINPROGRESS ? 0 : errno;
  if (blocking) syscall(SYS_fcntl, attempt->fd, F_SETFL, flags);
  return error;
}

/* Waits briefly for the far end. If that is slow, the kernel reports the outcome later. */
static int start_through_agent(struct attempt *attempt, int agent) {
  int error = start(attempt);
  if (error) return error;
  struct reply reply;
  enum status status = NO_AGENT;
  if (send_source(attempt, agent)) {
    status = attempt->interrupted ? INTERRUPTED : agent_receive(agent, &reply, STOP_WAITING);
  }
  attempt->interrupted = status == INTERRUPTED;
  if (status == OK || status == PENDING || status == INTERRUPTED) return 0;
  disconnect(attempt->fd);
  return error_of(status);
}

/* Does the part that needs the agent, which has no cancellation point. Returns 0 or an errno. */
static int negotiate(struct attempt *attempt, bool *started) {
  KEEP_ERRNO;
  int agent = agent_open(attempt->request.flags & NON_BLOCKING);
  if (agent < 0) return errno;
  enum status status = find_route(attempt, agent);
  int error = 0;
  if (status == THROUGH_AGENT) {
    error = start_through_agent(attempt, agent);
  } else if (status != DIRECT) {
    error = error_of(status);
  } else if (attempt->interrupted) {
    error = start(attempt);
  }
  *started = status == THROUGH_AGENT || attempt->interrupted;
  agent_close(agent);
  return error;
}

static int connect_to_peer(int fd, sa_family_t family, struct endpoint peer) {
  /* A second call collects the outcome of a connect that failed in the background. */
  int error = socket_option(fd, SOL_SOCKET, SO_ERROR);
  disconnect(fd);
  if (error > 0) return fail(error);

  bool non_blocking = syscall(SYS_fcntl, fd, F_GETFL) & O_NONBLOCK;
  struct attempt attempt = {
      .fd = fd,
      .family = family,
      .request = {.operation = CONNECT,
                  .flags = non_blocking || has_send_timeout(fd) ? NON_BLOCKING : 0,
                  .inode = socket_inode(fd),
                  .remote = peer}};
  bool started = false;
  error = negotiate(&attempt, &started);
  if (error) return fail(error);
  if (started && non_blocking) return fail(EINPROGRESS);
  if (attempt.interrupted) return fail(EINTR);
  /* If the connect has started, this waits for its end. */
  if (next()->connect(fd, &attempt.target.any, attempt.target.size) == 0) return 0;
  return fail(errno == EALREADY ? EINPROGRESS : errno);
}

/*
 * Programs connect a UDP socket to learn their own address, so that succeeds. Sending must fail,
 * with no hook on write: the socket is left unconnected, or else its output is shut down.
 */
static int connect_datagram(int fd, sa_family_t family, in_port_t port) {
  struct endpoint own = {.address = own_address()};
  struct endpoint local;
  {
    KEEP_ERRNO;
    struct socket_name peer = {.size = sizeof peer.storage};
    if (syscall(SYS_getpeername, fd, &peer.any, &peer.size) == 0) disconnect(fd);
    bind_endpoint(fd, family, own); /* This fails if the program has bound the socket. */
  }
  if (local_endpoint(fd, &local) && local.address != INADDR_ANY) return 0;
  own.port = port;
  struct socket_name name = to_name(family, own);
  return next()->connect(fd, &name.any, name.size) == 0 ? shutdown(fd, SHUT_WR) : -1;
}

HOOK int connect(int fd, const struct sockaddr *name, socklen_t size) {
  struct endpoint peer;
  if (!read_endpoint(name, size, &peer) || !is_virtual(peer.address) || !identity()) {
    return next()->connect(fd, name, size);
  }
  sa_family_t family;
  memcpy(&family, name, sizeof family);
  int type = socket_option(fd, SOL_SOCKET, SO_TYPE);
  if (type < 0) return -1;
  if (type == SOCK_DGRAM) return connect_datagram(fd, family, peer.port);
  if (!is_tcp(fd)) return fail(ENETUNREACH);
  if (peer.address != identity()->virtual_address && is_idle(fd)) {
    return connect_to_peer(fd, family, peer);
  }
  /* The peer is this node, or else the socket is busy and the kernel ignores the address. */
  peer.address = own_address();
  struct socket_name real = to_name(family, peer);
  return next()->connect(fd, &real.any, real.size);
}
