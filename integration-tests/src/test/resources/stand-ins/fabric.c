/*
 * A libfabric for tests. It offers hardware providers, and carries their bytes over TCP on loopback
 * with the real library at REAL_LIBRARY. Each has the limits that libfabric 2.6's sources give it:
 *
 *   opx  opens any completion queue, but has no FI_GETWAIT, and its trywait is a null pointer.
 *   cxi  has 48 bits of tag and 1,024 receives. An endpoint pins three overflow buffers. Without a
 *        registration cache it pins each message, and it refuses a monitor that cannot start.
 *   efa  needs registered buffers. While it uses shm it has no FI_WAIT_FD, and a second endpoint
 *        ends the process.
 *   shm and lnx end the process.
 *
 * standin_configure and the variable STANDIN_PORTS take words of the form PROVIDER:DOMAIN[:FAULT].
 * The fault is "full" (no endpoint is left), "small" (68 receives), "cut" (sends are lost) or
 * "corrupt".
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(&name)) dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), #name))

static struct port { char provider[16], domain[16], fault[16]; atomic_long endpoints, sent; } ports[8];
static int port_count, efa_uses_shm;
static char monitor[16];
static long overflow_bytes;
static atomic_long message_pins, descriptors;
static struct fi_info *tcp;

/* An object's table of operations, replaced by a copy that knows the original and the port. */
#define TABLE(name, type) struct name { struct type own, *real; struct port *port; }
TABLE(fid_table, fi_ops);
TABLE(fabric_table, fi_ops_fabric);
TABLE(domain_table, fi_ops_domain);
TABLE(tagged_table, fi_ops_tagged);
#define REPLACE(name, member, its_port) ({ \
  struct name *copy = calloc(1, sizeof *copy); \
  memcpy(&copy->own, member, member->size < sizeof copy->own ? member->size : sizeof copy->own); \
  copy->real = member; \
  copy->port = its_port; \
  member = &copy->own; })

static int is(struct port *port, const char *word) {
  return !strcmp(port->provider, word) || !strcmp(port->fault, word);
}

static int starts(const char *monitor) {
  if (!strcmp(monitor, "kdreg2")) return !access("/dev/kdreg2", R_OK | W_OK);
  if (!strcmp(monitor, "memhooks")) abort(); /* It rewrites mmap under running threads. */
  if (strcmp(monitor, "userfaultfd")) return 1;
  int fd = syscall(SYS_userfaultfd, O_CLOEXEC | 1);
  return fd >= 0 && !close(fd);
}

void standin_configure(char *words) {
  memset(ports, 0, sizeof ports);
  port_count = message_pins = descriptors = 0;
  for (char *word; (word = strsep(&words, " "));) {
    struct port *port = &ports[port_count++];
    sscanf(word, "%15[^:]:%15[^:]:%15s", port->provider, port->domain, port->fault);
  }
}

/* Counts a domain's endpoints, or the bytes sent on "+DOMAIN", or what the other words say. */
long standin_count(const char *what) {
  for (struct port *port = ports; port < ports + port_count; port++) {
    if (!strcmp(what, port->domain)) return port->endpoints;
    if (*what == '+' && !strcmp(what + 1, port->domain)) return port->sent;
  }
  if (!strcmp(what, "avoidable pins")) return starts("userfaultfd") || starts("kdreg2") ? message_pins : 0;
  if (!strcmp(what, "descriptors")) return descriptors;
  if (!strcmp(what, "endpoint bytes")) return 3 * overflow_bytes;
  abort();
}

/* Returns whether the bytes go out. */
static int inspect(struct port *port, const void *bytes, size_t length, uint64_t tag) {
  if (is(port, "cxi") && tag >> 48) abort();
  if (is(port, "corrupt") && length > 20000) ((char *) bytes)[length / 2] ^= 1;
  port->sent += length;
  return !is(port, "cut");
}

static ssize_t tagged_send(struct fid_ep *ep, const void *bytes, size_t length, void *registration,
                           fi_addr_t peer, uint64_t tag, void *context) {
  struct tagged_table *table = (void *) ep->tagged;
  if (is(table->port, "efa") && length && !registration) return -FI_EINVAL;
  message_pins += is(table->port, "cxi") && length > 192 && !strcmp(monitor, "disabled");
  if (!inspect(table->port, bytes, length, tag)) return 0;
  return table->real->send(ep, bytes, length, registration, peer, tag, context);
}

static ssize_t tagged_inject(struct fid_ep *ep, const void *bytes, size_t length, fi_addr_t peer, uint64_t tag) {
  struct tagged_table *table = (void *) ep->tagged;
  return inspect(table->port, bytes, length, tag) ? table->real->inject(ep, bytes, length, peer, tag) : 0;
}

static int close_endpoint(struct fid *fid) {
  struct fid_table *table = (void *) fid->ops;
  table->port->endpoints--;
  return table->real->close(fid);
}

static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context) {
  struct domain_table *table = (void *) domain->ops;
  struct port *port = table->port;
  if (is(port, "full")) return -FI_ENOSPC;
  if (is(port, "efa") && efa_uses_shm && port->endpoints) abort();
  struct fi_info *sized = fi_dupinfo(tcp);
  sized->tx_attr->size = info->tx_attr->size;
  sized->rx_attr->size = info->rx_attr->size;
  int status = table->real->endpoint(domain, sized, ep, context);
  fi_freeinfo(sized);
  if (status) return status;
  port->endpoints++;
  REPLACE(fid_table, (*ep)->fid.ops, port)->close = close_endpoint;
  REPLACE(tagged_table, (*ep)->tagged, port)->send = tagged_send;
  (*ep)->tagged->inject = tagged_inject;
  return 0;
}

static int control_queue(struct fid *fid, int command, void *argument) {
  struct fid_table *table = (void *) fid->ops;
  int status = is(table->port, "opx") ? -FI_ENOSYS : table->real->control(fid, command, argument);
  descriptors += command == FI_GETWAIT && !status;
  return status;
}

static int open_queue(struct fid_domain *domain, struct fi_cq_attr *attributes, struct fid_cq **cq, void *context) {
  struct domain_table *table = (void *) domain->ops;
  if (is(table->port, "efa") && efa_uses_shm && attributes->wait_obj == FI_WAIT_FD) return -FI_ENOSYS;
  int status = table->real->cq_open(domain, attributes, cq, context);
  if (!status) REPLACE(fid_table, (*cq)->fid.ops, table->port)->control = control_queue;
  return status;
}

static int open_domain(struct fid_fabric *fabric, struct fi_info *info, struct fid_domain **domain, void *context) {
  struct fabric_table *table = (void *) fabric->ops;
  if (is(table->port, "cxi") && !starts(monitor)) return -FI_EPERM;
  int status = table->real->domain(fabric, tcp, domain, context);
  if (status) return status;
  REPLACE(domain_table, (*domain)->ops, table->port)->endpoint = open_endpoint;
  (*domain)->ops->cq_open = open_queue;
  return 0;
}

int fi_fabric(struct fi_fabric_attr *attributes, struct fid_fabric **fabric, void *context) {
  struct port *port = &ports[atoi(attributes->name)];
  if (is(port, "shm") || is(port, "lnx")) abort();
  int status = REAL(fi_fabric)(tcp->fabric_attr, fabric, context);
  if (status) return status;
  REPLACE(fabric_table, (*fabric)->ops, port)->domain = open_domain;
  if (is(port, "opx")) (*fabric)->ops->trywait = NULL;
  return 0;
}

static void read_variables(void) {
  efa_uses_shm = atoi(getenv("FI_EFA_ENABLE_SHM_TRANSFER") ?: "1");
  overflow_bytes = atol(getenv("FI_CXI_OFLOW_BUF_SIZE") ?: "12582912");
  snprintf(monitor, sizeof monitor, "%s", getenv("FI_MR_CACHE_MONITOR") ?: "memhooks");
  if (getenv("STANDIN_PORTS")) standin_configure(strdup(getenv("STANDIN_PORTS")));
}

int fi_getinfo(uint32_t version, const char *node, const char *service, uint64_t flags,
               const struct fi_info *hints, struct fi_info **list) {
  if (!tcp) {
    read_variables();
    struct fi_info *own = fi_dupinfo(hints);
    own->fabric_attr->prov_name = strdup("tcp");
    int status = REAL(fi_getinfo)(version, "127.0.0.1", NULL, FI_SOURCE, own, &tcp);
    fi_freeinfo(own);
    if (status) return status;
  }
  for (int i = 0; i < port_count; i++, list = &(*list)->next) {
    struct fi_info *info = *list = fi_dupinfo(tcp);
    info->addr_format = FI_FORMAT_UNSPEC;
    info->fabric_attr->name = strdup((char[]) {'0' + i, 0});
    info->fabric_attr->prov_name = strdup(ports[i].provider);
    info->domain_attr->name = strdup(ports[i].domain);
    info->domain_attr->mr_mode = is(&ports[i], "efa") ? FI_MR_LOCAL : 0;
    info->tx_attr->size = info->rx_attr->size = is(&ports[i], "small") ? 68 : 1024;
  }
  return 0;
}

struct fi_info *fi_dupinfo(const struct fi_info *info) { return REAL(fi_dupinfo)(info); }
void fi_freeinfo(struct fi_info *info) { REAL(fi_freeinfo)(info); }
const char *fi_strerror(int error) { return REAL(fi_strerror)(error); }
uint32_t fi_version(void) { return REAL(fi_version)(); }
