// Pipes, sockets and the calls that wait for them, and what else an architecture numbers in its own way.
#include "show.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <sys/un.h>

static char buffer[200000];

static int events(int descriptor) {
  struct pollfd entry = {descriptor, POLLIN | POLLOUT};
  poll(&entry, 1, 0);
  return entry.revents;
}

static void pipes(void) {
  int ends[2], count;
  struct stat status;
  pipe(ends);
  SHOW((fstat(ends[0], &status), S_ISFIFO(status.st_mode)));
  SHOW(events(ends[0]));
  SHOW(events(ends[1]));
  SHOW(write(ends[1], "abc", 3) + write(ends[1], "def", 3));
  SHOW((ioctl(ends[0], FIONREAD, &count), count));
  SHOW(read(ends[0], buffer, 4));
  SHOW(read(ends[0], buffer + 4, 10));
  SHOW(strcmp(buffer, "abcdef"));
  SHOW(lseek(ends[0], 0, SEEK_SET));
  if (fork() == 0) _exit(write(ends[1], memset(buffer, 3, sizeof buffer), sizeof buffer) != sizeof buffer);
  close(ends[1]);
  long sum = 0;
  while ((count = read(ends[0], buffer, 5000)) > 0)
    while (count > 0) sum += buffer[--count];
  SHOW(sum);
  SHOW(status_of(-1));
  SHOW(events(ends[0]));
  pipe2(ends, O_NONBLOCK);
  SHOW(read(ends[0], buffer, 1));
  SHOW(write(ends[1], buffer, sizeof buffer));
  close(ends[0]);
  signal(SIGPIPE, SIG_IGN);
  SHOW(write(ends[1], buffer, 1));
}

static void waiting(void) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  const int poller = epoll_create1(0), counter = eventfd(0, EFD_NONBLOCK),
            timer = timerfd_create(CLOCK_MONOTONIC, 0);
  struct epoll_event got[4];
  uint64_t number;
  epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = 11}});
  epoll_ctl(poller, EPOLL_CTL_ADD, counter, &(struct epoll_event){EPOLLIN, {.u32 = 22}});
  epoll_ctl(poller, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN | EPOLLONESHOT, {.u32 = 33}});
  SHOW(epoll_ctl(poller, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN}));
  SHOW(epoll_wait(poller, got, 4, 10));
  write(ends[1], "x", 1);
  eventfd_write(counter, 5);
  SHOW(epoll_wait(poller, got, 4, -1));
  SHOW(got[0].data.u32 + got[1].data.u32);
  SHOW(epoll_wait(poller, got, 4, -1));
  SHOW((eventfd_read(counter, &number), number));
  SHOW(eventfd_read(counter, &number));
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 10000000}}, NULL);
  SHOW((epoll_wait(poller, got, 4, -1), got[0].data.u32));
  SHOW(epoll_wait(poller, got, 4, 0));
  fd_set set;
  FD_ZERO(&set);
  FD_SET(dup2(ends[0], 40), &set);
  FD_SET(ends[1], &set);
  SHOW(select(41, &set, NULL, NULL, NULL));
  SHOW(FD_ISSET(40, &set) && !FD_ISSET(ends[1], &set));
  FD_ZERO(&set);
  FD_SET(ends[1], &set);
  SHOW(select(41, &set, NULL, NULL, &(struct timeval){0, 10000}));
}

static struct sockaddr_in address;

static int bound(int type) {
  const int descriptor = socket(AF_INET, type, 0);
  address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  bind(descriptor, (void*)&address, sizeof address);
  getsockname(descriptor, (void*)&address, &(socklen_t){sizeof address});
  return descriptor;
}

static void* client(void* unused) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  connect(server, (void*)&address, sizeof address);
  send(server, "pi", 2, 0);
  usleep(10000);
  send(server, "ng", 2, 0);
  shutdown(server, SHUT_WR);
  return recv(server, buffer + 8, 8, 0), unused;
}

static void tcp(void) {
  const int listener = bound(SOCK_STREAM);
  struct sockaddr_in peer;
  pthread_t thread;
  int type;
  SHOW(listen(listener, 1));
  SHOW(bind(socket(AF_INET, SOCK_STREAM, 0), (void*)&address, sizeof address));
  SHOW((getsockopt(listener, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}), type == SOCK_STREAM));
  pthread_create(&thread, NULL, client, NULL);
  const int connection = accept(listener, (void*)&peer, &(socklen_t){sizeof peer});
  SHOW(strcmp(inet_ntoa(peer.sin_addr), "127.0.0.1"));
  SHOW(recv(connection, buffer, 1, MSG_PEEK));
  SHOW(recv(connection, buffer, 4, MSG_WAITALL));
  SHOW(recv(connection, buffer, 4, 0));
  SHOW(write(connection, "pong", 4));
  pthread_join(thread, NULL);
  puts(buffer);
  puts(buffer + 8);
  SHOW(listen(0, 1));
}

static void datagrams(void) {
  const int server = bound(SOCK_DGRAM), sender = socket(AF_INET, SOCK_DGRAM, 0);
  struct sockaddr_in peer;
  sendto(sender, "first", 5, 0, (void*)&address, sizeof address);
  sendto(sender, "second", 6, 0, (void*)&address, sizeof address);
  struct msghdr header = {&peer, sizeof peer, &(struct iovec){buffer, 3}, 1};
  SHOW(recvmsg(server, &header, 0));
  SHOW(header.msg_flags);
  SHOW(recv(server, buffer, 100, 0));
  SHOW(sendto(server, "back", 4, 0, (void*)&peer, header.msg_namelen));
  SHOW(read(sender, buffer, 100));
  setsockopt(sender, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 10000}, sizeof(struct timeval));
  SHOW(read(sender, buffer, 100));
}

static void local_sockets(void) {
  const struct sockaddr_un name = {AF_UNIX, "socket"};
  const int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
  SHOW(bind(listener, (void*)&name, sizeof name));
  listen(listener, 1);
  if (fork() == 0) {
    const int server = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    connect(server, (void*)&name, sizeof name);
    write(server, "one", 3);
    _exit(write(server, "more", 4));
  }
  const int connection = accept(listener, NULL, NULL);
  SHOW(status_of(-1));
  for (int i = 0; i < 3; ++i) SHOW(read(connection, buffer, 100));
  SHOW(send(connection, "x", 1, MSG_NOSIGNAL));
  SHOW(unlink("socket"));
}

static void files(void) {
  const int file = open("scratch", O_RDWR | O_CREAT | O_EXCL, 0600);
  struct stat64 status;
  SHOW(pwrite64(file, "abcd", 4, 70000));
  SHOW(ftruncate64(file, 70002));
  SHOW(preadv(file, &(struct iovec){buffer, 9}, 1, 70000));
  SHOW(lseek64(file, 5LL << 32, SEEK_END) >> 8);
  fstat64(file, &status);
  printf("%s %o %ld %ld\n", buffer, status.st_mode, (long)status.st_size, (long)status.st_nlink);
  fcntl(file, F_SETFL, O_APPEND | O_NONBLOCK);
  SHOW(fcntl(file, F_GETFL) & (O_ACCMODE | O_APPEND | O_NONBLOCK));
  SHOW(open("scratch", O_RDONLY | O_DIRECTORY));
  symlink("scratch", "link");
  SHOW(open("link", O_RDONLY | O_NOFOLLOW));
  SHOW(unlink("link") + unlink("scratch"));
}

int main(int count, char** words) {
  return play(words[count - 1], (struct scene[]){SCENE(pipes),
                                                 SCENE(waiting),
                                                 SCENE(tcp),
                                                 SCENE(datagrams),
                                                 SCENE(local_sockets),
                                                 SCENE(files),
                                                 {NULL}});
}
