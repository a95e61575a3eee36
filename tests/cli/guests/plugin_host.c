// Loads functions.c as a library, and code into memory of its own.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(int count, char** words) {
  const int choice = getchar();
  if (choice == 'p') ((void (*)(void))dlsym(dlopen(words[1], RTLD_NOW), "configured"))();
  if (choice == 'u') {
    char* code = mmap((void*)0x7000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    strcpy(code, "\x90\x90\xc3");
    ((void (*)(void))code)();
    puts("unpacked");
  }
}
