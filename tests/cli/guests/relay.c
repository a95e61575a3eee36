// Symbolic input on its way through threads, processes and sockets.
#include "show.h"

#include <arpa/inet.h>
#include <sys/mman.h>

static char text[16];
static int ends[2];

static void judge(long size) {
  puts(size == 5 && text[0] + text[1] == 200 && text[4] == (text[0] ^ 5) ? "WIN" : "no");
}
static void pass_on(int descriptor) { write(descriptor, text, read(0, text, sizeof text)); }

static void through_pipe(void) {
  pipe(ends);
  if (fork() == 0) pass_on(ends[1]), _exit(0);
  close(ends[1]);
  judge(read(ends[0], text, sizeof text));
}

static void through_status(void) {
  read(0, text, 1);
  if (fork() == 0) _exit(text[0] * 2);
  const int status = status_of(-1);
  puts(status == 2 * 'k' ? "WIN" : status == 3 ? "ODD" : "no");
}

static void through_memory(void) {
  char* both = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (fork() == 0) _exit(read(0, both, sizeof text));
  const int size = status_of(-1);
  memcpy(text, both, sizeof text);
  judge(size);
}

static struct sockaddr_in address = {AF_INET};

static void* client(void* unused) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  connect(server, (void*)&address, sizeof address);
  return pass_on(server), close(server), unused;
}

static void through_socket(void) {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  pthread_t thread;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  bind(listener, (void*)&address, sizeof address);
  getsockname(listener, (void*)&address, &(socklen_t){sizeof address});
  listen(listener, 1);
  pthread_create(&thread, NULL, client, NULL);
  const int peer = accept(listener, NULL, NULL);
  pthread_join(thread, NULL);
  judge(recv(peer, memset(text, 0, sizeof text), sizeof text, 0));
}

static volatile int has_run;
static void* run(void* unused) { return has_run = 1, unused; }

static void thread_race(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, NULL);
  if (has_run) puts("WIN");
}

static void process_race(void) {
  if (fork() == 0) _exit(0);
  if (waitpid(-1, NULL, WNOHANG) > 0) puts("WIN");
}

static void deadlock(void) {
  pipe(ends);
  read(ends[0], text, 1);
  puts("WIN");
}

static void orphan(void) {
  if (fork() != 0) exit(4);
  usleep(1000);
  judge(read(0, text, sizeof text));
  exit(5);
}

int main(int count, char** words) {
  return play(words[count - 1], (struct scene[]){SCENE(through_pipe),
                                                 SCENE(through_status),
                                                 SCENE(through_memory),
                                                 SCENE(through_socket),
                                                 SCENE(thread_race),
                                                 SCENE(process_race),
                                                 SCENE(deadlock),
                                                 SCENE(orphan),
                                                 {NULL}});
}
