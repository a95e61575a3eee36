// Both calls should do the same, but the first looks up a function and caches its address.
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef _WIN32
#include <windows.h>
#define look_up(name) GetProcAddress(GetModuleHandleA("msvcrt.dll"), name)
#define mkdir(path, mode) mkdir(path)
#else
#include <dlfcn.h>
#define look_up(name) dlsym(RTLD_DEFAULT, name)
#endif

size_t (*cached_length)(const char*);

__attribute__((noipa)) void print_me(void) {
  if (access("potato", F_OK) == 0) rmdir("potato");
  puts("Print me");
  if (!cached_length) cached_length = (size_t(*)(const char*))look_up("strlen");
  printf("%d\n", (int)cached_length("test"));
}

int main(void) {
  for (int i = 0; i < 2; ++i) {
    mkdir("potato", 0700);
    print_me();
  }
  return 0;
}
