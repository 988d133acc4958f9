/*
 * The host name, and the resolver. A single label may name a node or an ordinary host, so the agent
 * is asked twice: for an answer that is quick, and again if the system's resolver has none.
 */
#include "shim.h"

#include <arpa/inet.h>
#include <stdlib.h>

#define DOMAIN ".weft"

struct host {
  in_addr_t address;
  char name[MAX_HOST_NAME + 1];
};

/* UNLISTED leaves a name or an address to the system's resolver. */
enum lookup { FOUND, UNLISTED, NO_SUCH_HOST, NO_ANSWER };

HOOK int gethostname(char *name, size_t size) {
  if (!identity()) return next()->gethostname(name, size);
  size_t needed = strlen(identity()->host_name) + 1;
  memcpy(name, identity()->host_name, needed < size ? needed : size);
  return needed <= size ? 0 : fail(ENAMETOOLONG);
}

HOOK int __gethostname_chk(char *name, size_t size, size_t capacity) {
  if (size > capacity) return next()->__gethostname_chk(name, size, capacity);
  return gethostname(name, size);
}

HOOK int uname(struct utsname *system) {
  int result = next()->uname(system);
  if (result == 0 && identity()) memcpy(system->nodename, identity()->host_name, MAX_HOST_NAME + 1);
  return result;
}

static enum lookup found(struct host *host, in_addr_t address, const char *name) {
  host->address = address;
  memcpy(host->name, name, sizeof host->name);
  return FOUND;
}

static enum lookup find_self(struct host *host) {
  return found(host, identity()->virtual_address, identity()->host_name);
}

static enum lookup ask(struct request *request, struct host *host) {
  struct reply reply;
  enum status status = agent_ask(request, &reply);
  if (status == OK) return found(host, reply.endpoint.address, reply.host_name);
  return status == UNKNOWN ? NO_SUCH_HOST : NO_ANSWER;
}

static enum lookup find_name(const char *name, uint8_t flags, struct host *host) {
  if (!name || !identity()) return UNLISTED;
  if (strcasecmp(name, identity()->host_name) == 0) return find_self(host);
  size_t length = strlen(name);
  if (length > 0 && name[length - 1] == '.') length--;
  size_t suffix = strlen(DOMAIN);
  bool in_domain = length > suffix && strncasecmp(name + length - suffix, DOMAIN, suffix) == 0;
  bool is_label = strchr(name, '-') && !strpbrk(name, ".:");
  if (length > MAX_NAME || !(in_domain || is_label)) return UNLISTED;
  struct request request = {.operation = NAME, .flags = flags, .name_length = (uint8_t)length};
  memcpy(request.name, name, length);
  enum lookup result = ask(&request, host);
  return result == FOUND || in_domain ? result : UNLISTED;
}

static enum lookup find_address(in_addr_t address, struct host *host) {
  if (!is_virtual(address) || !identity()) return UNLISTED;
  if (address == identity()->virtual_address) return find_self(host);
  struct request request = {.operation = ADDRESS, .remote = {.address = address}};
  return ask(&request, host);
}

/* The C library makes the list, from the address as text, so that it can also free it. */
static int list_addresses(const struct host *host, const char *service,
                          const struct addrinfo *hints, struct addrinfo **list) {
  char text[INET_ADDRSTRLEN];
  inet_ntop(AF_INET, &host->address, text, sizeof text);
  struct addrinfo numeric = hints ? *hints : (struct addrinfo){0};
  numeric.ai_flags = (numeric.ai_flags | AI_NUMERICHOST) & ~AI_ADDRCONFIG;
  int error = next()->getaddrinfo(text, service, &numeric, list);
  if (error || !(*list)->ai_canonname) return error;
  char *name = strdup(host->name);
  if (!name) {
    freeaddrinfo(*list);
    return EAI_MEMORY;
  }
  free((*list)->ai_canonname);
  (*list)->ai_canonname = name;
  return 0;
}

HOOK int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                     struct addrinfo **list) {
  struct host host;
  bool numeric = hints && (hints->ai_flags & AI_NUMERICHOST);
  enum lookup result = numeric ? UNLISTED : find_name(name, 0, &host);
  if (result == UNLISTED) {
    int error = next()->getaddrinfo(name, service, hints, list);
    if (!error || numeric || find_name(name, ANY_SITE, &host) != FOUND) return error;
  } else if (result != FOUND) {
    return result == NO_SUCH_HOST ? EAI_NONAME : EAI_AGAIN;
  }
  return list_addresses(&host, service, hints, list);
}

HOOK int getnameinfo(const struct sockaddr *address, socklen_t size, char *name,
                     socklen_t name_size, char *service, socklen_t service_size, int flags) {
  struct host host;
  struct endpoint endpoint;
  enum lookup result = UNLISTED;
  if (name && name_size > 0 && !(flags & NI_NUMERICHOST) &&
      read_endpoint(address, size, &endpoint)) {
    result = find_address(endpoint.address, &host);
  }
  if (result == FOUND) {
    if (strlen(host.name) >= name_size) return EAI_OVERFLOW;
    strcpy(name, host.name);
    if (!service || service_size == 0) return 0;
    return next()->getnameinfo(address, size, NULL, 0, service, service_size, flags & ~NI_NAMEREQD);
  }
  if (result != UNLISTED) {
    if (flags & NI_NAMEREQD) return result == NO_SUCH_HOST ? EAI_NONAME : EAI_AGAIN;
    flags |= NI_NUMERICHOST;
  }
  return next()->getnameinfo(address, size, name, name_size, service, service_size, flags);
}

/* What a struct hostent points to. */
struct hostent_data {
  char *addresses[2];
  struct host host;
};

static struct hostent *fill(enum lookup result, const struct host *host, struct hostent *entry,
                            struct hostent_data *data, int *error) {
  if (result != FOUND) {
    *error = result == NO_SUCH_HOST ? HOST_NOT_FOUND : TRY_AGAIN;
    return NULL;
  }
  *data = (struct hostent_data){.addresses = {(char *)&data->host.address}, .host = *host};
  *entry = (struct hostent){.h_name = data->host.name,
                            .h_aliases = &data->addresses[1],
                            .h_addrtype = AF_INET,
                            .h_length = sizeof host->address,
                            .h_addr_list = data->addresses};
  return entry;
}

/* The result is static, as the C library's is. */
static struct hostent *fill_static(enum lookup result, const struct host *host) {
  static __thread struct hostent entry;
  static __thread struct hostent_data data;
  return fill(result, host, &entry, &data, &h_errno);
}

static int fill_buffer(enum lookup result, const struct host *host, struct hostent *entry,
                       char *buffer, size_t size, struct hostent **out, int *error) {
  size_t padding = -(uintptr_t)buffer % _Alignof(struct hostent_data);
  if (size < padding + sizeof(struct hostent_data)) {
    *out = NULL;
    *error = NETDB_INTERNAL;
    return errno = ERANGE;
  }
  *out = fill(result, host, entry, (struct hostent_data *)(void *)(buffer + padding), error);
  return result == NO_ANSWER ? EAGAIN : 0;
}

/* A node has no IPv6 address. */
static enum lookup find_in_family(const char *name, int family, struct host *host) {
  enum lookup result = find_name(name, 0, host);
  return result == FOUND && family != AF_INET ? NO_SUCH_HOST : result;
}

static bool find_late(const char *name, int family, struct host *host) {
  return family == AF_INET && find_name(name, ANY_SITE, host) == FOUND;
}

HOOK struct hostent *gethostbyname2(const char *name, int family) {
  struct host host;
  enum lookup result = find_in_family(name, family, &host);
  if (result != UNLISTED) return fill_static(result, &host);
  struct hostent *entry = next()->gethostbyname2(name, family);
  return entry || !find_late(name, family, &host) ? entry : fill_static(FOUND, &host);
}

HOOK int gethostbyname2_r(const char *name, int family, struct hostent *entry, char *buffer,
                          size_t size, struct hostent **out, int *error) {
  struct host host;
  enum lookup result = find_in_family(name, family, &host);
  if (result != UNLISTED) return fill_buffer(result, &host, entry, buffer, size, out, error);
  int code = next()->gethostbyname2_r(name, family, entry, buffer, size, out, error);
  if (*out || code == ERANGE || !find_late(name, family, &host)) return code;
  return fill_buffer(FOUND, &host, entry, buffer, size, out, error);
}

HOOK struct hostent *gethostbyname(const char *name) { return gethostbyname2(name, AF_INET); }

HOOK int gethostbyname_r(const char *name, struct hostent *entry, char *buffer, size_t size,
                         struct hostent **out, int *error) {
  return gethostbyname2_r(name, AF_INET, entry, buffer, size, out, error);
}

static enum lookup find_bytes(const void *bytes, socklen_t length, int family, struct host *host) {
  in_addr_t address;
  if (!bytes || family != AF_INET || length != sizeof address) return UNLISTED;
  memcpy(&address, bytes, sizeof address);
  return find_address(address, host);
}

HOOK struct hostent *gethostbyaddr(const void *address, socklen_t length, int family) {
  struct host host;
  enum lookup result = find_bytes(address, length, family, &host);
  return result == UNLISTED ? next()->gethostbyaddr(address, length, family)
                            : fill_static(result, &host);
}

HOOK int gethostbyaddr_r(const void *address, socklen_t length, int family, struct hostent *entry,
                         char *buffer, size_t size, struct hostent **out, int *error) {
  struct host host;
  enum lookup result = find_bytes(address, length, family, &host);
  return result == UNLISTED
             ? next()->gethostbyaddr_r(address, length, family, entry, buffer, size, out, error)
             : fill_buffer(result, &host, entry, buffer, size, out, error);
}
