// Runs instructions under qemu-user. A signal's context sets and reads every register, so it needs no
// assembly.
#define _GNU_SOURCE
#include "protocol.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

static struct field {
  char name[16];
  void* place;
  unsigned size;
} fields[256], pc;
static unsigned field_count;

/// The name may have a place for a number.
static void add(const char* name, unsigned number, void* place, unsigned size) {
  struct field* field = &fields[field_count++];
  snprintf(field->name, sizeof field->name, name, number);
  field->place = place;
  field->size = size;
}

#define ADD(name, number, member) add(name, number, &(member), sizeof(member))
#define SET_PC(member)                                                                                       \
  pc = (struct field) { "pc", &(member), sizeof(member) }

#if defined(__mips__)
static uint32_t fcsr; // qemu's signals leave it as it is
#endif

static void describe(ucontext_t* context) {
#if defined(__aarch64__)
  mcontext_t* saved = &context->uc_mcontext;
  struct fpsimd_context* floats = (struct fpsimd_context*)saved->__reserved;
  SET_PC(saved->pc);
  for (unsigned i = 0; i < 31; ++i) ADD("x%u", i, saved->regs[i]);
  ADD("sp", 0, saved->sp);
  ADD("pstate", 0, saved->pstate);
  ADD("fpcr", 0, floats->fpcr);
  ADD("fpsr", 0, floats->fpsr);
  for (unsigned i = 0; i < 64; ++i) add(i % 2 ? "v%u_1" : "v%u_0", i / 2, (uint64_t*)floats->vregs + i, 8);
#elif defined(__arm__)
  mcontext_t* saved = &context->uc_mcontext;
  uint64_t* floats = (uint64_t*)context->uc_regspace + 1;
  SET_PC(saved->arm_pc);
  for (unsigned i = 0; i < 15; ++i) add(i == 13 ? "sp" : i == 14 ? "lr" : "r%u", i, &saved->arm_r0 + i, 4);
  ADD("cpsr", 0, saved->arm_cpsr);
  add("fpscr", 0, floats + 32, 4);
  for (unsigned i = 0; i < 32; ++i) ADD("d%u", i, floats[i]);
#elif defined(__mips__)
  mcontext_t* saved = &context->uc_mcontext;
  SET_PC(saved->pc);
  for (unsigned i = 1; i < 32; ++i) ADD("r%u", i, saved->gregs[i]);
  ADD("hi", 0, saved->mdhi);
  ADD("lo", 0, saved->mdlo);
  ADD("fcsr", 0, fcsr);
  for (unsigned i = 0; i < 32; ++i) ADD("f%u", i, saved->fpregs.fp_r.fp_dregs[i]);
#elif defined(__powerpc__)
#if defined(__powerpc64__)
  unsigned long* general = context->uc_mcontext.gp_regs;
  double* floats = context->uc_mcontext.fp_regs;
  uint64_t* vectors = (uint64_t*)context->uc_mcontext.v_regs;
  for (unsigned i = 0; i < 64; ++i) ADD(i % 2 ? "vs%u_1" : "vs%u_0", 32 + i / 2, vectors[i]);
  for (unsigned i = 0; i < 32; ++i) ADD("vs%u_0", i, vectors[2 * 34 + i]);
#else
  unsigned long* general = context->uc_mcontext.uc_regs->gregs;
  double* floats = context->uc_mcontext.uc_regs->fpregs.fpregs;
#endif
  SET_PC(general[32]);
  for (unsigned i = 0; i < 32; ++i) ADD("r%u", i, general[i]);
  for (unsigned i = 0; i < 32; ++i) ADD("vs%u_1", i, floats[i]);
  ADD("ctr", 0, general[35]);
  ADD("lr", 0, general[36]);
  ADD("xer", 0, general[37]);
  ADD("cr", 0, general[38]);
  ADD("fpscr", 0, floats[32]);
#elif defined(__riscv)
  mcontext_t* saved = &context->uc_mcontext;
  SET_PC(saved->__gregs[0]);
  for (unsigned i = 1; i < 32; ++i) ADD("x%u", i, saved->__gregs[i]);
  for (unsigned i = 0; i < 32; ++i) ADD("f%u", i, saved->__fpregs.__d.__f[i]);
  ADD("fcsr", 0, saved->__fpregs.__d.__fcsr);
#elif defined(__s390x__)
  mcontext_t* saved = &context->uc_mcontext;
  SET_PC(saved->psw.addr);
  for (unsigned i = 0; i < 16; ++i) ADD("r%u", i, saved->gregs[i]);
  for (unsigned i = 0; i < 8; ++i) add("access%u", i, &saved->aregs[2 * i], 8);
  for (unsigned i = 0; i < 16; ++i) ADD("v%u_1", i, saved->fpregs.fprs[i]);
  ADD("psw", 0, saved->psw.mask);
  ADD("fpc", 0, saved->fpregs.fpc);
#else
  ADD("flags", 0, context->uc_flags);
#endif
}

static uint64_t get(const struct field* field) {
  return field->size == 8 ? *(uint64_t*)field->place : *(uint32_t*)field->place;
}

static void set(const struct field* field, uint64_t number) {
  if (field->size == 8)
    *(uint64_t*)field->place = number;
  else
    *(uint32_t*)field->place = (uint32_t)number;
}

static unsigned char *trials, *next_trial, *trials_end, *results, *next_result, pristine[DATA_SIZE];
static uint64_t first_registers[256], first_pc;
static enum { describing, starting, running } stage;

static uint64_t take(void) {
  uint64_t number = 0;
  for (unsigned i = 0; i < 8; ++i) number |= (uint64_t)*next_trial++ << 8 * i;
  return number;
}

static void give(uint64_t number) {
  for (unsigned i = 0; i < 8; ++i) *next_result++ = (unsigned char)(number >> 8 * i);
}

/// Hashes the bytes that have changed, and changes them back.
static uint64_t restore_data(void) {
  unsigned char* data = (unsigned char*)DATA_START;
  uint64_t hash = 0;
  for (unsigned word = 0; word < DATA_SIZE; word += sizeof(long)) {
    if (*(long*)(data + word) == *(long*)(pristine + word)) continue;
    for (unsigned i = word; i < word + sizeof(long); ++i) {
      if (data[i] != pristine[i]) hash = hash_byte(hash, i, data[i]);
      data[i] = pristine[i];
    }
  }
  return hash;
}

static void load_code(void) {
  uint32_t* page = (uint32_t*)CODE_PAGE;
  uint32_t filler;
  memcpy(&filler, next_trial + CODE_BYTES - 4, 4);
  for (unsigned i = 0; i < 1024 && page[1023] != filler; ++i) page[i] = filler;
  memcpy((void*)CODE_START, next_trial, CODE_BYTES);
  next_trial += CODE_BYTES;
}

/// The thread pointer is a trial's here, so it calls nothing that needs that.
static void on_signal(int number, siginfo_t* info, void* context) {
  (void)info;
  if (stage == describing) return describe(context);
#if defined(__mips__)
  __asm__ volatile("cfc1 %0, $31" : "=r"(fcsr));
#endif
  if (stage == starting) {
    first_pc = get(&pc);
    for (unsigned i = 0; i < field_count; ++i) first_registers[i] = get(&fields[i]);
  } else {
    give(number), give(get(&pc)), give(restore_data());
    for (unsigned i = 0; i < field_count; ++i) give(get(&fields[i]));
  }
  stage = running;
  const int goes_on = next_trial < trials_end;
  if (goes_on) load_code();
  set(&pc, goes_on ? take() : first_pc);
  for (unsigned i = 0; i < field_count; ++i) set(&fields[i], goes_on ? take() : first_registers[i]);
#if defined(__mips__)
  __asm__ volatile("ctc1 %0, $31" : : "r"(fcsr));
  // qemu does not take the rounding mode from a context.
#elif defined(__powerpc__)
  __asm__ volatile("mtfsf 0xff, %0" : : "d"(*(double*)fields[field_count - 1].place));
#elif defined(__s390x__)
  __asm__ volatile("lfpc %0" : : "Q"(*(uint32_t*)fields[field_count - 1].place));
#endif
}

static void* map(uintptr_t address, size_t size, int protection) {
  void* mapped = mmap((void*)address, size, protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (address ? MAP_FIXED : 0), -1, 0);
  if (mapped == MAP_FAILED) abort();
  return mapped;
}

int main(int count, char** words) {
  (void)words;
  enum { room = 64 << 20, stack_size = 1 << 18 };
  map(ARENA_START, ARENA_SIZE, PROT_NONE);
  map(CODE_PAGE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
  for (unsigned i = 0; i < DATA_SIZE; ++i) pristine[i] = initial_data(i);
  memcpy(map(DATA_START, DATA_SIZE, PROT_READ | PROT_WRITE), pristine, DATA_SIZE);

  // Every context then lies at the same place.
  sigaltstack(&(stack_t){.ss_sp = map(0, stack_size, PROT_READ | PROT_WRITE), .ss_size = stack_size}, NULL);
  const int numbers[] = {SIGUSR1, SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP};
  for (unsigned i = 0; i < sizeof numbers / sizeof *numbers; ++i)
    sigaction(numbers[i], &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
  raise(SIGUSR1);
  for (unsigned i = 0; i < field_count && count > 1; ++i) puts(fields[i].name);
  if (count > 1) return 0;

  next_trial = trials = map(0, room, PROT_READ | PROT_WRITE);
  next_result = results = map(0, room, PROT_READ | PROT_WRITE);
  trials_end = trials + fread(trials, 1, room, stdin);
  stage = starting;
  raise(SIGUSR1);
  return fwrite(results, 1, next_result - results, stdout) != (size_t)(next_result - results);
}
