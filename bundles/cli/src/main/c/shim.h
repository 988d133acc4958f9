/*
 * The library that "weft run" preloads. It translates between the virtual addresses that a program
 * sees and the real ones of its kernel sockets. See docs/internals/virtual-network.md.
 *
 * It keeps no state for a descriptor and takes no lock, so dup, fork, exec and close need no hook.
 * Its own system calls go through syscall(), which is no cancellation point and has no hook.
 * Addresses and ports are in network byte order throughout.
 */
#ifndef WEFT_SHIM_H
#define WEFT_SHIM_H

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Marks a function that replaces the C library's. All others are hidden. */
#define HOOK __attribute__((visibility("default")))

/* Restores errno when the enclosing block is left. */
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) int saved_errno = errno

static inline void restore_errno(const int *saved) { errno = *saved; }

static inline int fail(int error) {
  errno = error;
  return -1;
}

/* ---- setup.c: what is read once, when the library is loaded ---- */

#define MAX_HOST_NAME 64

/* The contents of the file "identity" in the run folder. */
struct identity {
  in_addr_t virtual_address;
  in_addr_t real_address;      /* what sockets bind to in place of the virtual address */
  in_addr_t interface_address; /* the one that interface lists and routes show as virtual */
  char host_name[MAX_HOST_NAME + 4];
};

/* Returns this node's identity, or NULL if the process is not under "weft run". */
const struct identity *identity(void);
const struct sockaddr_un *agent_address(void);

/* The variants that programs built with _FORTIFY_SOURCE call. */
int __gethostname_chk(char *name, size_t size, size_t capacity);
ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t capacity, int flags);

#define WRAPPED_FUNCTIONS(X)                                                                       \
  X(accept) X(accept4) X(bind) X(connect) X(getpeername) X(getsockname) X(listen)                  \
  X(recv) X(__recv_chk) X(recvmsg) X(sendmmsg) X(sendmsg) X(sendto)                                \
  X(getifaddrs) X(ioctl)                                                                           \
  X(getaddrinfo) X(getnameinfo) X(gethostname) X(__gethostname_chk) X(uname)                       \
  X(gethostbyaddr) X(gethostbyaddr_r)                                                              \
  X(gethostbyname2) X(gethostbyname2_r)

struct wrapped {
#define DECLARE(name) __typeof__(name) *name;
  WRAPPED_FUNCTIONS(DECLARE)
#undef DECLARE
};

/* Returns the definitions that the hooks replace. */
const struct wrapped *next(void);

/* ---- addresses.c ---- */

#define VIRTUAL_NETWORK htonl(0xf0000000)
#define VIRTUAL_NETMASK htonl(0xf0000000)
#define VIRTUAL_PREFIX_LENGTH 4

/* The agent's end of the connections that a program opens through it: 127.87.0.1. */
#define AGENT_ADDRESS htonl(0x7f570001)

/* Stands for the virtual address where no interface's address does: 127.87.0.2. */
#define LOCAL_ALIAS htonl(0x7f570002)

struct endpoint {
  in_addr_t address;
  in_port_t port;
  uint16_t unused;
};

struct socket_name {
  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
  };
  socklen_t size;
};

bool is_virtual(in_addr_t address);
bool is_loopback(in_addr_t address);

/* Reads an IPv4 or v4-mapped address, and returns false for any other. */
bool read_endpoint(const struct sockaddr *name, socklen_t size, struct endpoint *out);

/* Returns an endpoint as an IPv4 address, or as a v4-mapped one for AF_INET6. */
struct socket_name to_name(sa_family_t family, struct endpoint endpoint);

/* Returns the address to bind or dial for this node: the real one, unless the host has lost it. */
in_addr_t own_address(void);

/* These three show a socket as the kernel has it. The IPv6 wildcard counts as the IPv4 one. */
bool local_endpoint(int fd, struct endpoint *out);
uint32_t socket_inode(int fd);
int socket_option(int fd, int level, int option); /* or -1 */

bool is_tcp(int fd);
int bind_endpoint(int fd, sa_family_t family, struct endpoint endpoint);
void disconnect(int fd);

/* ---- agent.c: the protocol is in docs/internals/wire-formats.md ---- */

enum operation { LISTEN = 1, CONNECT, SOURCE, PEER, NAME, ADDRESS };

enum request_flag { NON_BLOCKING = 1, ANY_SITE = 2 };

enum status {
  OK,
  UNKNOWN,
  UNAVAILABLE,
  BIND_SOURCE,
  DIRECT,
  THROUGH_AGENT,
  PENDING,
  REFUSED,
  UNREACHABLE,
  TIMED_OUT,
  NO_RESOURCES,
  NO_AGENT,   /* never sent */
  INTERRUPTED /* never sent */
};

#define MAX_NAME 255

struct request {
  uint8_t protocol; /* set by agent_send */
  uint8_t operation;
  uint8_t flags;
  uint8_t name_length;
  uint32_t inode;
  struct endpoint local;
  struct endpoint remote;
  char name[MAX_NAME + 1];
};

struct reply {
  struct endpoint endpoint;
  uint8_t status;
  char host_name[MAX_HOST_NAME + 3];
};

/* Opens a connection to the agent, or returns -1. With `timeout`, no later call waits for ever. */
int agent_open(bool timeout);
void agent_close(int agent);
bool agent_send(int agent, struct request *request);

/* What to do about a signal whose handler does not restart system calls. */
enum on_signal { KEEP_WAITING, STOP_WAITING };

/* Waits for a reply, and returns its status. */
enum status agent_receive(int agent, struct reply *reply, enum on_signal on_signal);

/* Does all of the above for one request, and keeps errno. */
enum status agent_ask(struct request *request, struct reply *reply);

/* ---- routes.c ---- */

/* Returns whether bytes that were received begin like a netlink message with a route. */
bool looks_like_route(const void *buffer, size_t size);

/* Rewrites the routes in a reply, if `fd` is a routing socket. */
void translate_routes(int fd, void *buffer, size_t size);

/* Sends a message to a netlink address, with real addresses in place of the virtual ones. */
ssize_t send_route_request(int fd, const struct msghdr *message, int flags);

#endif
