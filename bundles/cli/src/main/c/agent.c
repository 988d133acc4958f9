/* Requests to the agent. Each has its own connection, so threads and processes share nothing. */
#include "shim.h"

#include <stddef.h>
#include <sys/time.h>

/* The first byte, by which the agent tells the shim from its other clients. */
#define PROTOCOL 0x76

/* Far longer than any wait of the agent's, so it ends only a wait for one that is stopped. */
#define TIMEOUT_SECONDS 60

_Static_assert(offsetof(struct request, name) == 24 && sizeof(struct reply) == 76 &&
                   sizeof(struct identity) == 80,
               "the layouts must be those that the agent uses");

static bool is_own_user(int agent) {
  struct ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(agent, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int agent_open(bool timeout) {
  int agent = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (agent < 0) return -1;
  if (timeout) {
    struct timeval limit = {.tv_sec = TIMEOUT_SECONDS};
    setsockopt(agent, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(agent, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  }
  long result;
  do {
    result = syscall(SYS_connect, agent, agent_address(), sizeof(struct sockaddr_un));
  } while (result != 0 && errno == EINTR);
  if (result == 0 && is_own_user(agent)) return agent;
  agent_close(agent);
  return fail(ENETDOWN);
}

void agent_close(int agent) {
  KEEP_ERRNO;
  syscall(SYS_close, agent);
}

/* The socket's buffer has room for any request, so this does not block. */
bool agent_send(int agent, struct request *request) {
  size_t size = offsetof(struct request, name) + request->name_length;
  request->protocol = PROTOCOL;
  return syscall(SYS_sendto, agent, request, size, MSG_NOSIGNAL, NULL, 0) == (long)size;
}

enum status agent_receive(int agent, struct reply *reply, enum on_signal on_signal) {
  for (size_t received = 0; received < sizeof *reply;) {
    long count = syscall(SYS_read, agent, (char *)reply + received, sizeof *reply - received);
    if (count > 0) {
      received += (size_t)count;
    } else if (count == 0 || errno != EINTR) {
      return NO_AGENT;
    } else if (on_signal == STOP_WAITING && received == 0) {
      return INTERRUPTED;
    }
  }
  reply->host_name[MAX_HOST_NAME] = '\0';
  return reply->status < NO_AGENT ? reply->status : NO_AGENT;
}

enum status agent_ask(struct request *request, struct reply *reply) {
  KEEP_ERRNO;
  int agent = agent_open(true);
  if (agent < 0) return NO_AGENT;
  enum status status =
      agent_send(agent, request) ? agent_receive(agent, reply, KEEP_WAITING) : NO_AGENT;
  agent_close(agent);
  return status;
}
