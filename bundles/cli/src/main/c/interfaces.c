/*
 * One interface shows the virtual address, loopback keeps its own, and the others show none. Names,
 * indexes and MTUs stay real, so /sys and if_nametoindex need no hook.
 */
#include "shim.h"

#include <net/if.h>
#include <stdarg.h>

static in_addr_t address_in(const struct sockaddr *name) {
  struct sockaddr_in v4;
  memcpy(&v4, name, sizeof v4);
  return v4.sin_addr.s_addr;
}

static void set_address(struct sockaddr *name, in_addr_t address) {
  struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_addr = {address}};
  if (name) memcpy(name, &v4, sizeof v4);
}

static bool shows_virtual(in_addr_t address) { return address == identity()->interface_address; }

static bool is_hidden(in_addr_t address) {
  return !shows_virtual(address) && !is_loopback(address);
}

HOOK int getifaddrs(struct ifaddrs **list) {
  if (next()->getifaddrs(list) != 0) return -1;
  if (!identity() || !*list) return 0;
  /* The list is freed by its head, which stays. That entry is a link's, with no IP address. */
  for (struct ifaddrs **link = &(*list)->ifa_next, *entry; (entry = *link);) {
    int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if ((family == AF_INET && is_hidden(address_in(entry->ifa_addr))) ||
        (family == AF_INET6 && !(entry->ifa_flags & IFF_LOOPBACK))) {
      *link = entry->ifa_next;
      continue;
    }
    if (family == AF_INET && shows_virtual(address_in(entry->ifa_addr))) {
      set_address(entry->ifa_addr, identity()->virtual_address);
      set_address(entry->ifa_netmask, VIRTUAL_NETMASK);
      set_address(entry->ifa_broadaddr, INADDR_BROADCAST);
    }
    link = &entry->ifa_next;
  }
  return 0;
}

static void translate_list(struct ifconf *list) {
  char *kept = list->ifc_buf;
  struct ifreq entry;
  for (size_t at = 0; at + sizeof entry <= (size_t)list->ifc_len; at += sizeof entry) {
    memcpy(&entry, list->ifc_buf + at, sizeof entry);
    in_addr_t address = address_in(&entry.ifr_addr);
    if (shows_virtual(address)) set_address(&entry.ifr_addr, identity()->virtual_address);
    if (!is_hidden(address)) kept = mempcpy(kept, &entry, sizeof entry);
  }
  list->ifc_len = (int)(kept - list->ifc_buf);
}

/* Puts `value` in the answer, if the interface is the one that shows the virtual address. */
static int translate_answer(int fd, struct ifreq *answer, in_addr_t value) {
  struct ifreq query = {0};
  memcpy(query.ifr_name, answer->ifr_name, sizeof query.ifr_name);
  if (next()->ioctl(fd, SIOCGIFADDR, &query) != 0) return -1;
  in_addr_t address = address_in(&query.ifr_addr);
  if (shows_virtual(address)) set_address(&answer->ifr_addr, value);
  return is_hidden(address) ? fail(EADDRNOTAVAIL) : 0;
}

HOOK int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  int result = next()->ioctl(fd, request, argument);
  if (result != 0 || !identity()) return result;
  switch (request) {
    case SIOCGIFADDR: return translate_answer(fd, argument, identity()->virtual_address);
    case SIOCGIFNETMASK: return translate_answer(fd, argument, VIRTUAL_NETMASK);
    case SIOCGIFBRDADDR: return translate_answer(fd, argument, INADDR_BROADCAST);
    case SIOCGIFCONF:
      if (((struct ifconf *)argument)->ifc_buf) translate_list(argument);
      return 0;
    default: return 0;
  }
}
