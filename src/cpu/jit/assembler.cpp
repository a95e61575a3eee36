#include "cpu/jit/assembler.h"

#include "op/evaluate.h"

namespace clew::jit {
namespace {

uint64_t evaluate_encoded(uint64_t encoded, uint64_t a, uint64_t b, uint64_t c) {
  const auto operation = std::bit_cast<Operation>(static_cast<uint32_t>(encoded));
  const bool is_lanes = operation.width == 0;
  return is_lanes ? evaluate_lanes(operation.op, operation.operand_width, a, b, c)
                  : evaluate(operation, a, b, c);
}

} // namespace

uint64_t Assembler::encode(const ir::Instruction& instruction) {
  const Operation on_lanes{static_cast<Op>(instruction.detail), 0, instruction.operand_width};
  return std::bit_cast<uint32_t>(instruction.code == ir::Code::Lanes ? on_lanes : instruction.operation());
}

Assembler::Assembler(std::span<uint8_t> code, Data& shared, const Arch& architecture, MissHandler on_miss,
                     void* context)
    : CodeGenerator(code.size(), code.data()), data(shared), arch(architecture) {
  data.context = context;
  const Reg64 kept[] = {rbx, rbp, r12, r13, r14, r15};
  const size_t pinned_count = std::min(arch.busiest.size(), pinned_registers.size());

  // Generated code runs with the stack 8 bytes off alignment, so that it is aligned in the routines.
  enter_ = getCurr<decltype(enter_)>();
  for (const Reg64& reg : kept) push(reg);
  mov(slots_register, rsi);
  mov(budget_register, ptr[at(&data.budget)]);
  for (size_t i = 0; i < pinned_count; ++i)
    mov(Reg64(pinned_registers[i]), ptr[slot_address(arch.busiest[i])]);
  jmp(rdi);

  leave = getCurr();
  for (size_t i = 0; i < pinned_count; ++i)
    mov(ptr[slot_address(arch.busiest[i])], Reg64(pinned_registers[i]));
  mov(ptr[at(&data.budget)], budget_register);
  for (size_t i = std::size(kept); i-- > 0;) pop(kept[i]);
  ret();

  miss = getCurr();
  mov(ptr[at(&data.operation)], rax);
  call_host(reinterpret_cast<const void*>(on_miss), ptr[at(&data.context)]);
  test(al, al);
  uint8_t* const gives_up = jump_if(equal);
  ret();
  aim_here(gives_up);
  pop(rax);
  mov(rax, ptr[at(&data.operation)]);
  jmp(leave);

  evaluate = getCurr();
  call_host(reinterpret_cast<const void*>(evaluate_encoded), ptr[at(&data.operation)]);
  ret();
  keep_as_routines();
}

void Assembler::call_host(const void* function, const Xbyak::Address& first) {
  const Reg64 clobbered[] = {rsi, rdi, r8, r9, r10, r11};
  for (const Reg64& reg : clobbered) push(reg);
  mov(rdi, first);
  mov(rsi, rax);
  mov(rax, reinterpret_cast<uintptr_t>(function));
  call(rax);
  for (size_t i = std::size(clobbered); i-- > 0;) pop(clobbered[i]);
}

int Assembler::pinned(Slot slot) const {
  for (size_t i = 0; i < std::min(arch.busiest.size(), pinned_registers.size()); ++i)
    if (arch.busiest[i] == slot) return pinned_registers[i];
  return -1;
}

uint8_t* Assembler::jump_if(unsigned condition) {
  if (condition != always) db(0x0f);
  db(condition == always ? 0xe9 : 0x80 | condition);
  dd(0);
  return getCurr<uint8_t*>();
}

void Assembler::aim(uint8_t* jump, const uint8_t* target) {
  const auto distance = static_cast<int32_t>(target - jump);
  std::memcpy(jump - sizeof distance, &distance, sizeof distance);
}

void Assembler::move_if(unsigned condition, const Reg64& to, const Reg64& from) {
  cmovo(to, from);
  getCurr<uint8_t*>()[-2] |= condition;
}

void Assembler::set_if(unsigned condition) {
  seto(al);
  getCurr<uint8_t*>()[-2] |= condition;
}

} // namespace clew::jit
