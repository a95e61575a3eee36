// Servers of several styles, and a client. The arguments are the port and the style.
#include "show.h"

#include <arpa/inet.h>
#include <sys/epoll.h>

static struct sockaddr_in address;

static int is_key(const char* text) {
  return strncmp(text, "KEY ", 4) == 0 && text[4] + text[5] == 200 && text[6] == (text[4] ^ 5);
}

static int bound(int type) {
  const int descriptor = socket(AF_INET, type, 0);
  setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
  if (bind(descriptor, (void*)&address, sizeof address) != 0) exit(1);
  listen(descriptor, 4);
  return descriptor;
}

static void* serve(void* number) {
  const int peer = (long)number;
  char text[32] = "";
  if (recv(peer, text, sizeof text - 1, 0) >= 7 && is_key(text)) send(peer, "WIN\n", 4, 0);
  close(peer);
  return NULL;
}

static void plain(void) {
  for (const long listener = bound(SOCK_STREAM);;) serve((void*)(long)accept(listener, NULL, NULL));
}

static void threaded(void) {
  pthread_t thread;
  for (const int listener = bound(SOCK_STREAM);;)
    pthread_create(&thread, NULL, serve, (void*)(long)accept(listener, NULL, NULL));
}

static void forking(void) {
  for (const int listener = bound(SOCK_STREAM);;) {
    const int peer = accept(listener, NULL, NULL);
    if (fork() == 0) {
      FILE *in = fdopen(peer, "r"), *out = fdopen(dup(peer), "w");
      char name[32], text[32];
      if (fgets(name, sizeof name, in) && strcmp(name, "USER ann\n") == 0 && fgets(text, sizeof text, in) &&
          is_key(text))
        fprintf(out, "W%cN\n", 'I');
      exit(0);
    }
    close(peer);
  }
}

static void detached(void) {
  const int listener = bound(SOCK_STREAM);
  if (daemon(1, 0) != 0) exit(1);
  alarm(20);
  serve((void*)(long)accept(listener, NULL, NULL));
}

static void polling(void) {
  const int listener = bound(SOCK_STREAM | SOCK_NONBLOCK), poller = epoll_create1(0);
  struct epoll_event event = {EPOLLIN, {.fd = listener}};
  for (epoll_ctl(poller, EPOLL_CTL_ADD, listener, &event);;) {
    if (epoll_wait(poller, &event, 1, 500) != 1) continue;
    if (event.data.fd != listener)
      serve((void*)(long)event.data.fd);
    else
      event.data.fd = accept(listener, NULL, NULL), epoll_ctl(poller, EPOLL_CTL_ADD, event.data.fd, &event);
  }
}

static void prompting(void) {
  const int peer = accept(bound(SOCK_STREAM), NULL, NULL);
  char name[8], text[8] = "";
  send(peer, "name?\n", 6, 0);
  if (recv(peer, name, sizeof name, 0) < 1 || name[0] != 'a') return;
  send(peer, "key?\n", 5, 0);
  if (fgets(text, sizeof text, fdopen(peer, "r")) && is_key(text)) send(peer, "WIN\n", 4, 0);
}

static void datagrams(void) {
  const int server = bound(SOCK_DGRAM);
  struct sockaddr_in peer;
  for (int is_greeted = 0;;) {
    char text[32] = "";
    const long size = recvfrom(server, text, sizeof text - 1, 0, (void*)&peer, &(socklen_t){sizeof peer});
    if (is_greeted && is_key(text)) sendto(server, "WIN\n", 4, 0, (void*)&peer, sizeof peer);
    is_greeted = size == 2 && text[0] == 'h';
  }
}

static void client(void) {
  const long server = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(server, (void*)&address, sizeof address) == 0) serve((void*)server);
}

int main(int count, char** words) {
  address = (struct sockaddr_in){AF_INET, htons(atoi(words[1])), {htonl(INADDR_LOOPBACK)}};
  return play(words[count - 1], (struct scene[]){SCENE(plain),
                                                 SCENE(threaded),
                                                 SCENE(forking),
                                                 SCENE(detached),
                                                 SCENE(polling),
                                                 SCENE(prompting),
                                                 SCENE(datagrams),
                                                 SCENE(client),
                                                 {NULL}});
}
