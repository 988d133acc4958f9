/*
 * A libibverbs for tests, whose adapters connect the queue pairs of one process. It follows the
 * manual pages in what a caller can get wrong: keys are valid in their protection domain, a failed
 * completion queue is reported only by an event, and an object with an unacknowledged event cannot
 * be destroyed.
 *
 * standin_configure takes words of the form NAME:FABRIC[:FAULT]. Adapters of one fabric, a letter,
 * reach each other. The fault is "slow", "efa", or the call that fails: open, query, or qp.
 */
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#undef ibv_query_port
#undef ibv_reg_mr

enum { MOST = 256, COMPLETIONS = 1024 };

static struct adapter { struct ibv_device device; char fabric, fault[8]; int down; } adapters[8];
static struct context { struct ibv_context verbs; int events, dead; } *contexts[MOST];
static struct queue {
  struct ibv_cq verbs;
  struct ibv_wc entries[COMPLETIONS];
  unsigned head, tail;
  int armed, broken, unacknowledged;
} *queues[MOST];
static struct pair { struct ibv_qp verbs; unsigned peer; } *pairs[MOST];
static struct ibv_mr *regions[MOST];
static int adapter_count, pair_count, region_count, domain_count;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void unlock(int *unused) { pthread_mutex_unlock(&lock); }
#define LOCKED int held __attribute__((cleanup(unlock))) = pthread_mutex_lock(&lock)
#define EACH(table, item) \
  for (__typeof__(*table) *at = table, item; at < table + MOST; at++) if ((item = *at))
#define ADD(table, item) do { int i = 0; while (table[i]) i++; table[i] = item; } while (0)
#define DROP(table, item) do { EACH(table, each) if ((void *) each == item) *at = 0; free(item); } while (0)

static struct adapter *adapter_of(struct ibv_context *context) { return (void *) context->device; }
static int has_fault(struct ibv_context *context, const char *fault) {
  return !strcmp(adapter_of(context)->fault, fault);
}

void standin_configure(char *words) {
  LOCKED;
  memset(adapters, 0, sizeof adapters);
  adapter_count = 0;
  for (char *word; (word = strsep(&words, " "));) {
    struct adapter *adapter = &adapters[adapter_count++];
    sscanf(word, "%60[^:]:%c:%7s", adapter->device.name, &adapter->fabric, adapter->fault);
    if (!strcmp(adapter->fault, "efa")) adapter->device.transport_type = IBV_TRANSPORT_UNSPECIFIED;
  }
}

/* Counts the queue pairs of an adapter, all ever "made", "contexts", "domains" or "shared" ones. */
long standin_count(const char *what) {
  LOCKED;
  long count = !strcmp(what, "made") ? pair_count : !strcmp(what, "domains") ? domain_count : 0;
  EACH(contexts, context) count += !strcmp(what, "contexts");
  EACH(pairs, pair) {
    count += !strcmp(what, pair->verbs.context->device->name);
    EACH(pairs, other) count += !strcmp(what, "shared") && other != pair && other->verbs.pd == pair->verbs.pd;
  }
  return count;
}

static void report(struct context *context, struct ibv_async_event event) {
  if (write(context->events, &event, sizeof event) != sizeof event) abort();
}

void standin_raise(const char *name, enum ibv_event_type type) {
  LOCKED;
  EACH(contexts, context) if (!strcmp(context->verbs.device->name, name)) {
    if (type == IBV_EVENT_CQ_ERR || type == IBV_EVENT_DEVICE_FATAL) {
      EACH(queues, queue) if (queue->verbs.context == &context->verbs) {
        queue->broken = 1;
        if (type == IBV_EVENT_CQ_ERR) report(context, (struct ibv_async_event) {{.cq = &queue->verbs}, type});
      }
    }
    if (type != IBV_EVENT_CQ_ERR) report(context, (struct ibv_async_event) {{.port_num = 1}, type});
    context->dead |= type == IBV_EVENT_DEVICE_FATAL;
    adapter_of(&context->verbs)->down = type == IBV_EVENT_PORT_ERR;
  }
}

static struct queue *queue_of(struct ibv_async_event *event) {
  if (event->event_type == IBV_EVENT_CQ_ERR) EACH(queues, queue) if (&queue->verbs == event->element.cq) return queue;
  return NULL;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *event) {
  while (read(context->async_fd, event, sizeof *event) == sizeof *event) {
    LOCKED;
    struct queue *queue = queue_of(event);
    if (queue) queue->unacknowledged++;
    if (queue || event->event_type != IBV_EVENT_CQ_ERR) return 0;
  }
  return -1;
}

void ibv_ack_async_event(struct ibv_async_event *event) {
  LOCKED;
  struct queue *queue = queue_of(event);
  if (queue && !--queue->unacknowledged) pthread_cond_broadcast(&queue->verbs.cond);
}

const char *ibv_event_type_str(enum ibv_event_type type) {
  return type == IBV_EVENT_CQ_ERR ? "CQ error" : type == IBV_EVENT_DEVICE_FATAL ? "adapter failed" : "port event";
}

const char *ibv_wc_status_str(enum ibv_wc_status status) { return "work request failed"; }

static void complete(struct ibv_cq *cq, struct ibv_wc entry) {
  struct queue *queue = (void *) cq;
  if (queue->broken || queue->tail - queue->head == COMPLETIONS) return;
  queue->entries[queue->tail++ % COMPLETIONS] = entry;
  if (queue->armed && (entry.status || entry.opcode & IBV_WC_RECV)) {
    queue->armed = 0;
    eventfd_write(cq->channel->fd, 1);
  }
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *request, struct ibv_send_wr **bad) {
  LOCKED;
  struct pair *peer = pairs[((struct pair *) qp)->peer];
  struct ibv_wc done = {.wr_id = request->wr_id};
  unsigned length = request->num_sge ? request->sg_list->length : 0;
  struct ibv_mr *target = length ? regions[request->wr.rdma.rkey] : NULL;
  if (!peer || adapter_of(peer->verbs.context)->fabric != adapter_of(qp->context)->fabric) {
    done.status = IBV_WC_RETRY_EXC_ERR;
  } else if (length && (!target || target->pd != peer->verbs.pd || regions[request->sg_list->lkey]->pd != qp->pd)) {
    done.status = IBV_WC_REM_ACCESS_ERR;
  } else {
    if (length) memcpy((void *) request->wr.rdma.remote_addr, (void *) request->sg_list->addr, length);
    complete(peer->verbs.recv_cq, (struct ibv_wc) {.opcode = IBV_WC_RECV, .byte_len = length, .imm_data = request->imm_data});
  }
  if (done.status || request->send_flags & IBV_SEND_SIGNALED) complete(qp->send_cq, done);
  return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *request, struct ibv_recv_wr **bad) { return 0; }

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *entries) {
  LOCKED;
  struct queue *queue = (void *) cq;
  int count = 0;
  while (count < most && queue->head != queue->tail) entries[count++] = queue->entries[queue->head++ % COMPLETIONS];
  return count;
}

static int req_notify_cq(struct ibv_cq *cq, int solicited) {
  LOCKED;
  ((struct queue *) cq)->armed = 1;
  return 0;
}

struct ibv_device **ibv_get_device_list(int *count) {
  struct ibv_device **list = calloc(adapter_count + 1, sizeof *list);
  for (int i = 0; i < adapter_count; i++) list[i] = &adapters[i].device;
  return list;
}

void ibv_free_device_list(struct ibv_device **list) { free(list); }

struct ibv_context *ibv_open_device(struct ibv_device *device) {
  LOCKED;
  int ends[2];
  if (!strcmp(((struct adapter *) device)->fault, "open") || pipe(ends)) return errno = EACCES, NULL;
  struct context *context = calloc(1, sizeof *context);
  context->verbs = (struct ibv_context) {
      .device = device, .async_fd = ends[0],
      .ops = {.post_send = post_send, .post_recv = post_recv, .poll_cq = poll_cq, .req_notify_cq = req_notify_cq}};
  context->events = ends[1];
  ADD(contexts, context);
  return &context->verbs;
}

int ibv_close_device(struct ibv_context *context) {
  LOCKED;
  EACH(queues, queue) if (queue->verbs.context == context) abort();
  close(context->async_fd);
  close(((struct context *) context)->events);
  DROP(contexts, context);
  return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes) {
  attributes->phys_port_cnt = 1;
  return has_fault(context, "query") || ((struct context *) context)->dead ? EIO : 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t number, struct _compat_ibv_port_attr *result) {
  struct ibv_port_attr *port = (void *) result;
  port->state = adapter_of(context)->down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE;
  port->active_mtu = IBV_MTU_4096;
  port->gid_tbl_len = 1;
  port->lid = 1 + (adapter_of(context) - adapters);
  port->active_width = 2;
  port->active_speed = has_fault(context, "slow") ? 1 : 32;
  port->link_layer = IBV_LINK_LAYER_INFINIBAND;
  return 0;
}

/* Separate fabrics usually keep the same default subnet prefix. */
int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
                      struct ibv_gid_entry *entry, uint32_t flags, size_t size) {
  *entry = (struct ibv_gid_entry) {.gid.raw = {0xfe, 0x80, [15] = 1 + (adapter_of(context) - adapters)}};
  return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context) {
  LOCKED;
  if (((struct context *) context)->dead) return errno = EIO, NULL;
  struct ibv_pd *domain = calloc(1, sizeof *domain);
  domain->context = context;
  domain_count++;
  return domain;
}

int ibv_dealloc_pd(struct ibv_pd *domain) {
  LOCKED;
  EACH(regions, region) if (region->pd == domain) return EBUSY;
  EACH(pairs, pair) if (pair->verbs.pd == domain) return EBUSY;
  domain_count--;
  free(domain);
  return 0;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *domain, void *address, size_t length, int access) {
  LOCKED;
  struct ibv_mr *region = calloc(1, sizeof *region);
  region->pd = domain;
  regions[region->lkey = region->rkey = ++region_count % MOST] = region;
  return region;
}

int ibv_dereg_mr(struct ibv_mr *region) {
  LOCKED;
  DROP(regions, region);
  return 0;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context) {
  struct ibv_comp_channel *channel = calloc(1, sizeof *channel);
  channel->fd = eventfd(0, 0);
  return channel;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel) {
  close(channel->fd);
  free(channel);
  return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **context) {
  eventfd_t count;
  return eventfd_read(channel->fd, &count);
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count) {}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int size, void *user,
                             struct ibv_comp_channel *channel, int vector) {
  LOCKED;
  struct queue *queue = calloc(1, sizeof *queue);
  queue->verbs.context = context;
  queue->verbs.channel = channel;
  ADD(queues, queue);
  return &queue->verbs;
}

int ibv_destroy_cq(struct ibv_cq *cq) {
  LOCKED;
  while (((struct queue *) cq)->unacknowledged) pthread_cond_wait(&cq->cond, &lock);
  DROP(queues, cq);
  return 0;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *init) {
  LOCKED;
  if (has_fault(domain->context, "qp")) return errno = EINVAL, NULL;
  struct pair *pair = calloc(1, sizeof *pair);
  pair->verbs = (struct ibv_qp) {.context = domain->context, .pd = domain, .send_cq = init->send_cq,
                                 .recv_cq = init->recv_cq, .qp_num = ++pair_count % MOST};
  pairs[pair->verbs.qp_num] = pair;
  return &pair->verbs;
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attributes, int mask) {
  if (mask & IBV_QP_DEST_QPN) ((struct pair *) qp)->peer = attributes->dest_qp_num;
  return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp) {
  LOCKED;
  DROP(pairs, qp);
  return 0;
}
