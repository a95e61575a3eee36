// Carries another program or a library, scrambled, in PAYLOAD. It unpacks that as the argument says.
#include "show.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#ifndef PAYLOAD
#define PAYLOAD "/dev/null"
#endif
asm(".section .rodata; packed: .incbin \"" PAYLOAD "\"; packed_end: .text");
extern const char packed[], packed_end[];
static char** words;

/// Through a shared mapping, which is how UPX makes executable pages.
static int unpacked(void) {
  const int file = memfd_create("payload", 0), size = packed_end - packed;
  ftruncate(file, size);
  char* bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  for (int i = 0; i < size; ++i) bytes[i] = packed[i] ^ 0x5a;
  munmap(bytes, size);
  return file;
}

static void in_place(void) {
  const int file = unpacked();
  const Elf64_Ehdr* header = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
  const Elf64_Phdr* segments = (void*)header + header->e_phoff;
  for (const Elf64_Phdr* segment = segments; segment < segments + header->e_phnum; ++segment) {
    const size_t into = segment->p_vaddr % 4096;
    if (segment->p_type != PT_LOAD) continue;
    char* start = mmap((char*)segment->p_vaddr - into, segment->p_memsz + into, PROT_WRITE,
                       MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
    pread(file, start + into, segment->p_filesz, segment->p_offset);
    mprotect(start, segment->p_memsz + into, PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : PROT_WRITE));
  }
  char** end = environ;
  while (*end++) continue;
  for (Elf64_auxv_t* entry = (void*)end; entry->a_type != AT_NULL; ++entry) {
    if (entry->a_type == AT_PHDR) entry->a_un.a_val = (size_t)segments;
    if (entry->a_type == AT_PHNUM) entry->a_un.a_val = header->e_phnum;
  }
  words[0] = (char*)1;
  asm volatile("mov %0, %%rsp; xor %%edx, %%edx; jmp *%1" : : "r"(words), "a"(header->e_entry));
}

static void by_exec(void) { fexecve(unpacked(), (char*[]){"payload", NULL}, environ); }

static void call_main(const char* path) {
  void* library = dlopen(path, RTLD_NOW);
  if (library) ((int (*)(int))dlsym(library, "main"))(1);
}

static void by_dlopen(void) {
  char path[32];
  sprintf(path, "/proc/self/fd/%d", unpacked());
  call_main(path);
}

static void plugin(void) { call_main("./plugin.so"); }
static void shell(void) { SHOW(system("echo made > marker; ./payload")); }

int main(int count, char** given) {
  words = given;
  return play(words[count - 1],
              (struct scene[]){
                  SCENE(in_place), SCENE(by_exec), SCENE(by_dlopen), SCENE(plugin), SCENE(shell), {NULL}});
}
