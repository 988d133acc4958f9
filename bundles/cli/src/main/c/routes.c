/* Open MPI 5 and UCX ask netlink for a route to a peer, and do not connect if there is none. */
#include "shim.h"

#include <linux/rtnetlink.h>

#define ROUTE_HEADER_SIZE NLMSG_SPACE(sizeof(struct rtmsg))
#define MAX_REQUEST_SIZE 512

static bool is_routing_socket(int fd) {
  KEEP_ERRNO;
  return socket_option(fd, SOL_SOCKET, SO_DOMAIN) == AF_NETLINK &&
         socket_option(fd, SOL_SOCKET, SO_PROTOCOL) == NETLINK_ROUTE;
}

/* Returns a message's IPv4 route, if it has that type. */
static struct rtmsg *route_in(struct nlmsghdr *message, int type) {
  struct rtmsg *route = NLMSG_DATA(message);
  bool found = message->nlmsg_type == type && message->nlmsg_len >= ROUTE_HEADER_SIZE &&
               route->rtm_family == AF_INET;
  return found ? route : NULL;
}

/* Returns the address in the first attribute of that type, or NULL. */
static in_addr_t *find_address(struct nlmsghdr *message, int type) {
  int left = (int)RTM_PAYLOAD(message);
  struct rtattr *first = RTM_RTA(NLMSG_DATA(message));
  for (struct rtattr *at = first; RTA_OK(at, left); at = RTA_NEXT(at, left)) {
    if (at->rta_type == type && RTA_PAYLOAD(at) == sizeof(in_addr_t)) return RTA_DATA(at);
  }
  return NULL;
}

/* Another node is asked for as a neighbour on the interface that shows the virtual address. */
static void make_real(in_addr_t *address) {
  if (address && is_virtual(*address)) {
    bool own = *address == identity()->virtual_address;
    *address = identity()->interface_address ^ (own ? 0 : htonl(1));
  }
}

ssize_t send_route_request(int fd, const struct msghdr *message, int flags) {
  union {
    struct nlmsghdr header;
    char bytes[MAX_REQUEST_SIZE];
  } request;
  size_t size = message->msg_iovlen == 1 ? message->msg_iov->iov_len : 0;
  if (size < ROUTE_HEADER_SIZE || size > sizeof request || !identity() || !is_routing_socket(fd)) {
    return next()->sendmsg(fd, message, flags);
  }
  memcpy(&request, message->msg_iov->iov_base, size);
  if (request.header.nlmsg_len <= size && route_in(&request.header, RTM_GETROUTE)) {
    make_real(find_address(&request.header, RTA_SRC));
    make_real(find_address(&request.header, RTA_DST));
  }
  struct iovec part = {.iov_base = &request, .iov_len = size};
  struct msghdr copy = *message;
  copy.msg_iov = &part;
  return next()->sendmsg(fd, &copy, flags);
}

bool looks_like_route(const void *buffer, size_t size) {
  struct nlmsghdr header;
  if (size < ROUTE_HEADER_SIZE) return false;
  memcpy(&header, buffer, sizeof header);
  return header.nlmsg_type == RTM_NEWROUTE && header.nlmsg_len >= ROUTE_HEADER_SIZE &&
         header.nlmsg_len <= size;
}

/* The route to the interface's subnet becomes the route to the virtual network. */
static void make_virtual(struct nlmsghdr *message, struct rtmsg *route) {
  in_addr_t shown = identity()->interface_address;
  in_addr_t *source = find_address(message, RTA_PREFSRC);
  if (source && *source == shown) *source = identity()->virtual_address;
  in_addr_t *subnet = find_address(message, RTA_DST);
  int length = route->rtm_dst_len;
  if (subnet && route->rtm_type == RTN_UNICAST && route->rtm_scope == RT_SCOPE_LINK && length > 0 &&
      length <= 32 && *subnet == (shown & htonl(UINT32_MAX << (32 - length)))) {
    *subnet = VIRTUAL_NETWORK;
    route->rtm_dst_len = VIRTUAL_PREFIX_LENGTH;
  }
}

void translate_routes(int fd, void *buffer, size_t size) {
  if (!identity() || (uintptr_t)buffer % NLMSG_ALIGNTO != 0 || !is_routing_socket(fd)) return;
  long left = (long)size;
  for (struct nlmsghdr *at = buffer; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
    struct rtmsg *route = route_in(at, RTM_NEWROUTE);
    if (route) make_virtual(at, route);
  }
}
