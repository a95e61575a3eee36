// Uses the part of the C library that its first argument names, on inputs drawn from its second, and prints
// all that it sees.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <libgen.h>
#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SHOW(expression) show(__LINE__, (long long)(expression))

/// glibc's scanf may or may not keep a range error.
#define SCAN(call)                                                                                           \
  show(__LINE__, ({                                                                                          \
         const int count = (call);                                                                           \
         errno = 0, count;                                                                                   \
       }))

static unsigned seed;
static __thread int own = 7;

static unsigned draw(unsigned bound) { return ((seed = seed * 1664525 + 1013904223) >> 8) % bound; }
static void show(int line, long long value) {
  printf("%d: %lld %d\n", line, value, errno);
  errno = 0;
}
static int sign(int order) { return (order > 0) - (order < 0); }
static long within(const void* place, const void* start) {
  return place ? (const char*)place - (const char*)start : -1;
}

static char* text(char* into, const char* alphabet, unsigned longest) {
  const unsigned length = draw(longest + 1);
  for (unsigned i = 0; i < length; ++i) into[i] = alphabet[draw(strlen(alphabet))];
  into[length] = 0;
  return into;
}

static void strings(void) {
  for (int round = 0; round < 25; ++round) {
    char a[32] = "", b[32] = "", c[80] = "", *rest = c;
    const size_t n = draw(8);
    text(a, "abAB/, \341", 12), text(b, "abA,", 3);
    SHOW(strlen(a)), SHOW(strnlen(a, n)), SHOW(sign(strcmp(a, b))), SHOW(sign(strncmp(a, b, n)));
    SHOW(sign(strcasecmp(a, b))), SHOW(sign(memcmp(a, b, n))), SHOW(strspn(a, b)), SHOW(strcspn(a, b));
    SHOW(within(strchr(a, b[0]), a)), SHOW(within(strrchr(a, b[0]), a)), SHOW(within(strstr(a, b), a));
    SHOW(within(strcasestr(a, b), a)), SHOW(within(memmem(a, 12, b, n / 3), a)),
        SHOW(within(memrchr(a, 'a', n), a));
    SHOW(within(strpbrk(a, b), a)), SHOW(within(memchr(a, ',', n), a)),
        SHOW(within(memccpy(c, a, ',', n), c));
    puts(strncat(strcat(strcpy(c, a), b), a, n)), puts(memmove(c + 1, c, n)), puts(memset(c, '-', n));
    puts(strdup(a)), puts(strndup(a, n)), puts(basename(strcpy(c, a))), puts(dirname(strcpy(c, a)));
    for (char* token = strtok(strcpy(c, a), b); token; token = strtok(NULL, ", ")) puts(token);
    for (strcpy(c, a); rest;) puts(strsep(&rest, b));
    const int character = (int)draw(384) - 128;
    SHOW(isalpha(character)), SHOW((ispunct)(character)), SHOW(toupper(character)),
        SHOW((tolower)(character));
  }
  for (int error = 1; error < 35; error += 3) puts(strerror(error));
  puts(strerror(ECONNREFUSED)), puts(strerror(5000));
}

static void numbers(void) {
  static const int bases[] = {0, 0, 2, 8, 10, 10, 16, 16, 36, 1};
  for (int round = 0; round < 60; ++round) {
    char a[48], *end = a;
    const int base = bases[draw(COUNT(bases))];
    text(a, " -+0x", 3), text(a + strlen(a), round % 3 ? "0123456789" : "0179afxz.e-p", round % 2 ? 24 : 5);
    SHOW(strtol(a, &end, base)), SHOW(end - a), SHOW(strtoul(a, NULL, base)), SHOW(strtoll(a, NULL, base));
    SHOW(strtoull(a, NULL, base)), SHOW(atoi(a)), SHOW(atoll(a));
    printf("%a %a", strtod(a, &end), strtof(a, NULL)), SHOW(end - a);
    int first = 0, used = 0;
    unsigned long long second = 0;
    double real = 0;
    char word[48] = "";
    SCAN(sscanf(a, "%i%n%3c", &first, &used, word)), SHOW(first), SHOW(used), puts(word);
    SCAN(sscanf(a, "%llx%[^9]", &second, word)), SHOW(second), puts(word);
    SCAN(sscanf(a, "%lf%2s", &real, word)), printf("%g %s\n", real, word);
  }
  SHOW(rand()), srand(seed), SHOW(rand()), SHOW(random()), srand(-seed), SHOW(rand()), SHOW(rand_r(&seed));
  srand48(seed), SHOW(lrand48()), SHOW(mrand48()), printf("%a\n", drand48()), SHOW(abs(-3)),
      SHOW(llabs(-5000000000));
}

static void listed(const char* format, ...) {
  va_list arguments;
  char line[200];
  va_start(arguments, format), vprintf(format, arguments), va_end(arguments);
  va_start(arguments, format), SHOW(vsnprintf(line, 30, format, arguments)), va_end(arguments);
  puts(line);
}

static void printing(void) {
  for (int round = 0; round < 80; ++round) {
    char flags[8], format[40], line[16], *made = NULL;
    const int number = (int)draw(2000) - 500, size = (int)draw(16) - 4, precision = (int)draw(8) - 2;
    text(flags, "-+ #0", 2);
    sprintf(format, "[%%%s*.*%c]", flags, "diuxXoc"[draw(7)]), SHOW(printf(format, size, precision, number));
    sprintf(format, "[%%%s*.*%c]", flags, "feGa"[draw(4)]),
        SHOW(printf(format, size, precision, number / 7.0));
    SHOW(snprintf(line, draw(16), "%*.*s|%hhd", size, precision, "abcdef", number));
    SHOW(asprintf(&made, "%p %s %%", (void*)(long)(number / 500), "x")), puts(made), free(made);
  }
  printf("%d %lld %f %d %lld %f %d %lld %f %f %f %f %f %f %f %d\n", 1, -2LL, 3., 4, 5LL << 40, 6., 7, 8LL, 9.,
         10., 11., 12., 13., 14., 15., 16);
  listed("%d %lld %f %d %lld %f %d %lld %f %f %f %f %f %f %f %d\n", 1, -2LL, 3., 4, 5LL << 40, 6., 7, 8LL, 9.,
         10., 11., 12., 13., 14., 15., 16);
  errno = ENOENT, printf("%m\n"), fflush(stdout), dprintf(1, "%s\n", "direct");
  errno = EINVAL, perror("cause"), warnx("%d", 5);
}

/// The order of these with direct writes shows what each kind of buffer holds back.
static void buffering(void) {
  static char room[256];
  for (int round = 0; round < 3; ++round) {
    FILE* file = fdopen(dup(1), "w");
    if (round != 0) setvbuf(file, round == 1 ? room : NULL, round == 1 ? _IOLBF : _IONBF, sizeof room);
    for (int i = 0; i < 12; ++i) {
      char a[32];
      fputs(text(a, "abc\n", 20), file), fputc('.', file), write(1, "|", 1);
    }
    fclose(file);
  }
}

static void files(void) {
  char a[64], *line = NULL;
  size_t size = 0;
  FILE* file = fopen("scratch", "w+");
  for (int i = 0; i < 700; ++i) fputs(text(a, "abc 12\n", 20), file);
  SHOW(ftell(file)), rewind(file);
  for (int round = 0; round < 150; ++round) {
    memset(a, 0, sizeof a);
    switch (draw(9)) {
    case 0: SHOW(fgetc(file)), SHOW(getc_unlocked(file)); break;
    case 1: SHOW(fgets(a, draw(12) + 1, file) != NULL); break;
    case 2: SHOW(fread(a, 3, draw(20), file)); break;
    case 3: SHOW(getline(&line, &size, file)); break;
    case 4: SHOW(fscanf(file, "%20s", a)); break;
    case 5: SHOW(ungetc(fgetc(file), file)); break;
    case 6: SHOW(fseek(file, -(long)draw(9000), SEEK_END)); break;
    case 7:
      fseek(file, 0, SEEK_CUR), SHOW(fwrite("xyz", 1, 3, file)), SHOW(putc_unlocked('!', file)), fflush(file);
      break;
    default: SHOW(ftell(file)), SHOW(feof(file));
    }
    puts(a);
  }
  SHOW(fclose(file)), SHOW(fopen("missing", "r") == NULL);
  file = fopen("scratch", "a");
  SHOW(fgetc(file)), SHOW(ferror(file)), fputs("tail", file), SHOW(ftell(file)), fclose(file);
  struct stat status;
  struct stat64 wide;
  SHOW(stat("scratch", &status)), SHOW(status.st_size), SHOW(S_ISREG(status.st_mode)), SHOW(status.st_nlink);
  const int descriptor = open("scratch", O_RDONLY);
  SHOW(fstat64(descriptor, &wide)), SHOW(wide.st_size), SHOW(pread(descriptor, a, 5, 9)), SHOW(a[4]);
  SHOW(lseek64(descriptor, -2, SEEK_END)),
      SHOW(((char*)mmap(NULL, 9, PROT_READ, MAP_PRIVATE, descriptor, 4096))[3]);
  SHOW(mkdir("folder", 0777)), SHOW(rename("scratch", "folder/moved")), SHOW(access("scratch", F_OK));
  DIR* folder = opendir("folder");
  for (struct dirent64* entry; (entry = readdir64(folder));)
    if (entry->d_name[0] != '.') puts(entry->d_name);
  SHOW(closedir(folder)), SHOW(remove("folder/moved")), SHOW(remove("folder")), SHOW(close(descriptor)),
      SHOW(close(descriptor));
  file = tmpfile();
  fputs("kept", file), fseeko(file, 1, SEEK_SET), SHOW(ftello(file)), puts(fgets(a, 9, file)), fclose(file);
  SHOW(mkstemp(strcpy(a, "aXXXXXX")) > 2), SHOW(unlink(a)), SHOW(mkstemp(strcpy(a, "aXX"))),
      puts(strerror_r(EPERM, a, 9));
  while (scanf("%9s", a) == 1) puts(a);
}

static int by_tens(const void* a, const void* b) {
  printf("%d:%d ", *(const int*)a, *(const int*)b);
  return *(const int*)a / 10 - *(const int*)b / 10;
}

static void sorting(void) {
  for (int round = 0; round < 8; ++round) {
    int items[24];
    const unsigned count = draw(COUNT(items));
    const int wanted = (int)draw(99);
    for (unsigned i = 0; i < count; ++i) items[i] = (int)draw(99);
    qsort(items, count, sizeof *items, by_tens);
    for (unsigned i = 0; i < count; ++i) SHOW(items[i]);
    SHOW(within(bsearch(&wanted, items, count, sizeof *items, by_tens), items));
  }
}

static void heap(void) {
  unsigned char* blocks[16] = {0};
  size_t sizes[16] = {0};
  for (int round = 0; round < 300; ++round) {
    const unsigned i = draw(16), size = 1 + draw(round % 10 ? 200 : 300000), how = draw(3);
    if (how != 0) free(blocks[i]), sizes[i] = how == 1 ? size : 0;
    blocks[i] = how == 0 ? realloc(blocks[i], size) : how == 1 ? calloc(1, size) : aligned_alloc(64, size);
    const size_t kept = sizes[i] < size ? sizes[i] : size;
    SHOW(kept ? blocks[i][0] + blocks[i][kept / 2] + blocks[i][kept - 1] : (long)blocks[i] % 8);
    memset(blocks[i], round, sizes[i] = size);
  }
  SHOW(malloc((size_t)-9 - draw(9)) == NULL);
}

static void options(void) {
  static char* const words[] = {"-a", "-ab",   "-b",   "-cx",      "-c",     "-z",    "x",   "y",   "--",
                                "-",  "--all", "--al", "--size=3", "--size", "--set", "--s", "--no"};
  static const char* const letters[] = {"ab:c::", "+ab:c::", ":ab:c", "-ab:"};
  static int flag;
  static const struct option names[] = {
      {"all", 0, NULL, 'a'}, {"size", 1, NULL, 's'}, {"set", 0, &flag, 4}, {0}};
  for (int round = 0; round < 40; ++round) {
    char* arguments[8] = {"name"};
    const int count = 1 + (int)draw(7);
    for (int i = 1; i < count; ++i) arguments[i] = words[draw(COUNT(words))];
    optind = 0;
    for (int option, index = -1;
         (option = getopt_long(count, arguments, letters[round % 4], names, &index)) != -1;)
      printf("%d %s %d %d %d %d\n", option, optarg, optind, option == '?' ? optopt : 0, index, flag);
    for (int i = optind; i < count; ++i) puts(arguments[i]);
  }
  SHOW(setenv("A", "1", 0)), SHOW(setenv("A", "2", 0)), SHOW(putenv("B=3")), puts(getenv("A")),
      puts(getenv("B"));
  SHOW(unsetenv("A")), SHOW(getenv("A") == NULL), SHOW(setenv("=", "", 1));
}

static void mathematics(void) {
  for (int turn = 0; turn < 12; ++turn) {
    const double x = ((int)draw(4000) - 1000) / 8.0, y = draw(90) / 16.0 + 0.5;
    double whole;
    int exponent;
    printf("%.10g %.10g %.10g %.5g ", sin(x), pow(y, 3.5), atan2(x, y), powf(y, 1.5F)),
        SHOW(isnan(log(x)) != 0);
    printf("%a %a %a %a %a ", floor(x), ceilf(x), round(x), fmod(x, y), (volatile float){sqrtf(y)}),
        SHOW(lround(x));
    printf("%a %a %a %a %a ", fmin(x, y), fmaxf(x, y), ldexp(x, 3), frexp(x, &exponent), modf(x, &whole)),
        SHOW(exponent + whole);
    const long long large = (long long)seed * seed - (1LL << 50), divisor = draw(99999) + 1;
    SHOW(large / divisor), SHOW(large % divisor), SHOW((int)seed / (int)divisor),
        SHOW(seed % (unsigned)divisor);
    SHOW((long long)((double)large * y / 64)), SHOW(__builtin_popcount(seed));
  }
}

static void calendar(void) {
  for (int round = 0; round < 6; ++round) {
    const time_t moment = (time_t)draw(1 << 23) * 200;
    char line[80];
    struct tm parts = *gmtime(&moment);
    SHOW(strftime(line, sizeof line, "%F %T %a %j %Z", &parts)), puts(line), puts(asctime(&parts));
    parts.tm_mday += 40, SHOW(timegm(&parts)), SHOW(parts.tm_mon);
  }
#ifndef _TIME_BITS
  SHOW(difftime(seed, 5));
#endif
  SHOW(time(NULL) > 1700000000), SHOW(usleep(10));
}

static void addresses(void) {
  struct in_addr address;
  struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE}, *found;
  char line[64];
  SHOW(htons(seed)), SHOW(ntohl(seed | 128)), SHOW(inet_addr("10.0.1.200")), SHOW(inet_addr("x")),
      SHOW(inet_aton("1.2.3", &address));
  puts(inet_ntoa(address)), SHOW(inet_pton(AF_INET, "9.8.7.6", &address)),
      puts(inet_ntop(AF_INET, &address, line, 64));
  SHOW(getaddrinfo(NULL, "80", &hints, &found)), SHOW(ntohs(((struct sockaddr_in*)found->ai_addr)->sin_port));
  SHOW(found->ai_protocol), SHOW(found->ai_addr->sa_family), freeaddrinfo(found);
}

static sigjmp_buf target;
static void on_signal(int number) { SHOW(number); }
static void escape(int number) { siglongjmp(target, number); }
static int leave_sorting(const void* a, const void* b) { siglongjmp(target, a != b); }
static void last_words(void) { puts("last words"); }
__attribute__((constructor)) static void first(void) { own += 1; }
__attribute__((destructor)) static void last(void) { puts("destructor"); }

static void control(void) {
  struct sigaction action = {.sa_handler = escape}, old;
  sigset_t set;
  int items[2] = {0};
  SHOW(own), SHOW(signal(SIGUSR1, on_signal) == SIG_DFL), SHOW(raise(SIGUSR1));
  sigemptyset(&set), sigaddset(&set, SIGUSR1), sigprocmask(SIG_BLOCK, &set, NULL), kill(getpid(), SIGUSR1);
  puts("blocked"), sigprocmask(SIG_UNBLOCK, &set, NULL);
  SHOW(sigaction(SIGUSR1, &action, &old)), SHOW(old.sa_handler == on_signal),
      SHOW((old.sa_flags & SA_RESTART) != 0);
  sigaction(SIGSEGV, &action, NULL), sigaction(SIGABRT, &action, NULL);
  for (volatile int round = 0; round < 5; ++round) {
    const int number = sigsetjmp(target, 1);
    if (number != 0)
      SHOW(number);
    else if (round < 2)
      raise(SIGUSR1);
    else if (round == 2)
      SHOW(strlen((char*)(long)round));
    else if (round == 3)
      qsort(items, 2, sizeof *items, leave_sorting);
    else
      abort();
  }
  atexit(last_words);
  errx(3, "leaving");
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static sem_t finished;
static long turn;

static void* take_turn(void* number) {
  pthread_mutex_lock(&mutex);
  while (turn != (long)number) pthread_cond_wait(&changed, &mutex);
  SHOW(own += ++turn), pthread_cond_broadcast(&changed), pthread_mutex_unlock(&mutex), sem_post(&finished);
  return (char*)number + 1;
}

static void tasks(void) {
  int ends[2], pair[2], status = 0;
  char line[8] = "";
  SHOW(pipe(ends)), SHOW(socketpair(AF_UNIX, SOCK_STREAM, 0, pair)), fflush(stdout);
  if (fork() == 0) recv(pair[1], line, 7, 0), write(ends[1], line, 4), _exit(9);
  struct pollfd wanted = {ends[0], POLLIN};
  SHOW(poll(&wanted, 1, 1)), SHOW(send(pair[0], "ping", 4, 0)), SHOW(poll(&wanted, 1, -1)),
      SHOW(read(ends[0], line, 7));
  puts(line), SHOW(wait(&status) > 0), SHOW(status);
  pthread_t threads[3];
  void* result = NULL;
  sem_init(&finished, 0, 0);
  for (long i = 3; i-- > 0;) pthread_create(&threads[i], NULL, take_turn, (void*)i);
  for (int i = 0; i < 3; ++i) sem_wait(&finished);
  for (int i = 0; i < 3; ++i) SHOW(pthread_join(threads[i], &result)), SHOW((long)result);
}

int main(int count, char** arguments) {
#define PART(name)                                                                                           \
  { #name, name }
  static const struct {
    const char* name;
    void (*run)(void);
  } parts[] = {PART(strings),   PART(numbers), PART(printing), PART(buffering),   PART(files),
               PART(sorting),   PART(heap),    PART(options),  PART(mathematics), PART(calendar),
               PART(addresses), PART(tasks),   PART(control)};
  assert(count == 3);
  seed = atoi(arguments[2]);
  for (unsigned i = 0; i < COUNT(parts); ++i)
    if (strstr(arguments[1], parts[i].name)) errno = 0, parts[i].run(), fflush(stdout);
  return 0;
}
