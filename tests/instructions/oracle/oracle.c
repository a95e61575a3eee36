// Runs snippets on the real CPU. With an argument it lists them and their code. Without one it reads
// contexts, runs each from its pc up to the first signal, and writes what it has become.
#define _GNU_SOURCE
#include "protocol.h"

#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

extern const struct Snippet first_snippet[], end_of_snippets[];
/// Loads the registers from `context` and jumps to its pc.
extern void enter_snippet(void);

/// fxrstor wants alignment, and reads on into `data`.
_Alignas(16) struct Context context;
int has_avx;
static sigjmp_buf after_snippet;

#ifdef __x86_64__
static const int general[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                              REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
enum { program_counter = REG_RIP, fxsave_offset = 0 };
#else
static const int general[] = {REG_EAX, REG_ECX, REG_EDX, REG_EBX, REG_ESP, REG_EBP, REG_ESI, REG_EDI};
enum { program_counter = REG_EIP, fxsave_offset = 112 };
#endif

static void save_upper_vectors(const char* xsave) {
  enum { present_parts = 512, avx_part = 4, avx_offset = 576 };
  memset(context.upper_vectors, 0, sizeof context.upper_vectors);
  if (xsave[present_parts] & avx_part)
    memcpy(context.upper_vectors, xsave + avx_offset, sizeof context.upper_vectors);
}

static void on_signal(int number, siginfo_t* info, void* interrupted) {
  const mcontext_t* machine = &((ucontext_t*)interrupted)->uc_mcontext;
  for (size_t i = 0; i < sizeof general / sizeof *general; ++i)
    context.general[i] = (uintptr_t)machine->gregs[general[i]];
  context.flags = (uintptr_t)machine->gregs[REG_EFL];
  context.pc = (uintptr_t)machine->gregs[program_counter];
  context.signal = number;
  context.fault_address = number == SIGSEGV ? (uintptr_t)info->si_addr : 0;
  const char* saved = (const char*)machine->fpregs + fxsave_offset;
  memcpy(&context.floats, saved, sizeof context.floats);
  if (has_avx) save_upper_vectors(saved);
  siglongjmp(after_snippet, 1);
}

static int catch_signals(void) {
  static char stack[1 << 16];
  const stack_t alternate = {.ss_sp = stack, .ss_size = sizeof stack};
  const struct sigaction action = {.sa_sigaction = on_signal,
                                   .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
  return sigaltstack(&alternate, NULL) | sigaction(SIGTRAP, &action, NULL) |
         sigaction(SIGSEGV, &action, NULL) | sigaction(SIGILL, &action, NULL) |
         sigaction(SIGFPE, &action, NULL);
}

static void list_snippets(void) {
  for (const struct Snippet* snippet = first_snippet; snippet < end_of_snippets; ++snippet) {
    fwrite(snippet, sizeof *snippet, 1, stdout);
    fwrite((const void*)(uintptr_t)snippet->address, snippet->size, 1, stdout);
  }
}

int main(int argument_count, char** arguments) {
  (void)arguments;
  if (argument_count > 1) return list_snippets(), 0;
  has_avx = sizeof(void*) == 8 && __builtin_cpu_supports("avx");
  char* const below = (char*)data_page - 4096;
  if (catch_signals() != 0 ||
      mmap(below, 3 * 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != below ||
      mprotect((void*)data_page, 4096, PROT_READ | PROT_WRITE) != 0)
    return 1;
  while (fread(&context, sizeof context, 1, stdin) == 1) {
    memcpy((void*)data_start, context.data, sizeof context.data);
    if (sigsetjmp(after_snippet, 0) == 0) enter_snippet();
    memcpy(context.data, (void*)data_start, sizeof context.data);
    fwrite(&context, sizeof context, 1, stdout);
  }
  return 0;
}
