/* Calls what Python cannot. Usage: hooks LABEL ADDRESS, of a node whose agent is running. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define ADDRESS(name) (((struct sockaddr_in *)(name))->sin_addr.s_addr)
#define GREETER 7001

ssize_t __recv_chk(int fd, void *buffer, size_t size, size_t capacity, int flags);
int __gethostname_chk(char *name, size_t size, size_t capacity);

static const char *label;
static struct sockaddr_in far = {.sin_family = AF_INET};
static in_addr_t own;

static void is_far(const struct hostent *entry) {
  assert(entry && strcmp(entry->h_name, label) == 0 && !entry->h_aliases[0]);
  assert(memcmp(entry->h_addr_list[0], &far.sin_addr, 4) == 0 && !entry->h_addr_list[1]);
}

static void names(void) {
  char name[65], buffer[1024];
  struct hostent entry, *found;
  int error;
  assert(__gethostname_chk(name, sizeof name, sizeof name) == 0);
  memcpy(&own, gethostbyname(name)->h_addr_list[0], 4);
  assert(gethostname(name, 2) == -1 && errno == ENAMETOOLONG);
  is_far(gethostbyname(label));
  is_far(gethostbyname2(label, AF_INET));
  is_far(gethostbyaddr(&far.sin_addr, 4, AF_INET));
  assert(!gethostbyname2(label, AF_INET6));
  assert(gethostbyname_r(label, &entry, buffer + 1, 8, &found, &error) == ERANGE && !found);
  assert(gethostbyname2_r(label, AF_INET, &entry, buffer + 1, 999, &found, &error) == 0);
  is_far(found);
  assert(gethostbyaddr_r(&far.sin_addr, 4, AF_INET, &entry, buffer, 999, &found, &error) == 0);
  is_far(found);
  assert(gethostbyname_r("no.lyon.weft", &entry, buffer, 999, &found, &error) == 0);
  assert(!found && error == HOST_NOT_FOUND);
  assert(gethostbyname("localhost"));
  assert(getnameinfo((void *)&far, sizeof far, name, 2, NULL, 0, 0) == EAI_OVERFLOW);
}

static void interfaces(void) {
  struct ifaddrs *list;
  int shown = 0;
  assert(getifaddrs(&list) == 0);
  for (struct ifaddrs *at = list; at; at = at->ifa_next) {
    if (at->ifa_addr && at->ifa_addr->sa_family != AF_PACKET && !(at->ifa_flags & IFF_LOOPBACK)) {
      assert(strcmp(at->ifa_name, "eth0") == 0 && ADDRESS(at->ifa_addr) == own);
      assert(ADDRESS(at->ifa_netmask) == inet_addr("240.0.0.0"));
      shown++;
    }
  }
  assert(shown == 1);
  freeifaddrs(list);

  int fd = socket(AF_INET, SOCK_DGRAM, 0);
  struct ifreq all[8], eth = {.ifr_name = "eth0"}, decoy = {.ifr_name = "docker0"};
  struct ifconf conf = {.ifc_len = sizeof all, .ifc_req = all};
  assert(ioctl(fd, SIOCGIFCONF, &conf) == 0 && conf.ifc_len == 2 * sizeof *all);
  assert(ADDRESS(&all[0].ifr_addr) == htonl(INADDR_LOOPBACK) && ADDRESS(&all[1].ifr_addr) == own);
  assert(ioctl(fd, SIOCGIFADDR, &eth) == 0 && ADDRESS(&eth.ifr_addr) == own);
  assert(ioctl(fd, SIOCGIFNETMASK, &eth) == 0 && ADDRESS(&eth.ifr_addr) == inet_addr("240.0.0.0"));
  assert(ioctl(fd, SIOCGIFBRDADDR, &eth) == 0 && ADDRESS(&eth.ifr_addr) == INADDR_BROADCAST);
  assert(ioctl(fd, SIOCGIFADDR, &decoy) == -1 && errno == EADDRNOTAVAIL);
  struct mmsghdr message = {.msg_hdr = {.msg_name = &far, .msg_namelen = sizeof far}};
  assert(sendmmsg(fd, &message, 1, 0) == -1 && errno == ENETUNREACH);
  close(fd);
}

static void routes(void) {
  for (int way = 0; way < 3; way++) {
    int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE), found = 0;
    struct {
      struct nlmsghdr header;
      struct rtmsg route;
    } dump = {{sizeof dump, RTM_GETROUTE, NLM_F_REQUEST | NLM_F_DUMP, 0, 0}, {.rtm_family = AF_INET}};
    assert(send(fd, &dump, sizeof dump, 0) == sizeof dump);
    static int buffer[4096];
    struct iovec part = {buffer, sizeof buffer};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    long size = way == 0   ? recv(fd, buffer, sizeof buffer, 0)
                : way == 1 ? __recv_chk(fd, buffer, sizeof buffer, sizeof buffer, 0)
                           : recvmsg(fd, &message, 0);
    for (struct nlmsghdr *at = (void *)buffer; NLMSG_OK(at, size); at = NLMSG_NEXT(at, size)) {
      found += at->nlmsg_type == RTM_NEWROUTE && ((struct rtmsg *)NLMSG_DATA(at))->rtm_dst_len == 4;
    }
    assert(found == 1);
    close(fd);
  }
}

static void route_to_peer(void) {
  struct {
    struct nlmsghdr header;
    struct rtmsg route;
    struct rtattr source;
    in_addr_t source_address;
    struct rtattr target;
    in_addr_t target_address;
  } get = {{sizeof get, RTM_GETROUTE, NLM_F_REQUEST, 0, 0},
           {.rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_src_len = 32},
           {RTA_LENGTH(4), RTA_SRC}, own, {RTA_LENGTH(4), RTA_DST}, far.sin_addr.s_addr};
  struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
  struct iovec part = {&get, sizeof get};
  struct msghdr message = {&kernel, sizeof kernel, &part, 1, NULL, 0, 0};
  int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
  assert(sendmsg(fd, &message, 0) == sizeof get);
  assert(recv(fd, &get, sizeof get, MSG_TRUNC) > 0 && get.header.nlmsg_type == RTM_NEWROUTE);
  close(fd);
}

static void close_socket(void *fd) { close(*(int *)fd); }

static void greeting(void) {
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  pthread_cleanup_push(close_socket, &fd);
  char bytes[8];
  socklen_t size = 4;
  errno = EDOM;
  assert(connect(fd, (void *)&far, sizeof far) == 0);
  assert(getpeername(fd, (void *)bytes, &size) == 0 && size == sizeof far);
  assert(errno == EDOM && memcmp(bytes, &far, 4) == 0);
  assert(recv(fd, bytes, 1, 0) == 1);
  pthread_cleanup_pop(1);
}

static void *greet_for_ever(void *unused) {
  for (;;) greeting();
  return unused;
}

static int descriptors(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/fd");
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static void tick(int number) { (void)number; }

/* Connects go on under a signal that restarts calls, in forked children, and until cancelled. */
static void concurrency(void) {
  int before = descriptors(), status;
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, greet_for_ever, NULL);
  for (int i = 0; i < 5; i++) {
    if (fork() == 0) {
      greeting();
      _exit(0);
    }
    assert(wait(&status) > 0 && status == 0);
  }
  for (int i = 0; i < 3; i++) pthread_cancel(threads[i]);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  assert(descriptors() == before);
}

int main(int count, char **words) {
  assert(count == 3);
  label = words[1];
  far.sin_addr.s_addr = inet_addr(words[2]);
  far.sin_port = htons(GREETER);
  names();
  interfaces();
  routes();
  route_to_peer();
  concurrency();
}
