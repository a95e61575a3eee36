#include "cpu/jit/prober.h"

#include <algorithm>

namespace clew::jit {
namespace {

using Cache = HitTables::Cache;
using Entry = Cache::Entry;
using Miss = HitTables::Miss;
using Use = Reference::Use;

constexpr int entry_bits = std::countr_zero(sizeof(Entry));
constexpr uint32_t entry_mask = (Cache::entry_count - 1) * sizeof(Entry);

size_t low(const void* address) { return reinterpret_cast<size_t>(address); }

void call_handler(Assembler& code, const HitTables& hits, HitTables::Handler handler) {
  code.mov(rcx, budget_register);
  code.call_host(reinterpret_cast<const void*>(handler), code.ptr[Assembler::at(&hits.context)]);
}

/// Replaces the oldest key of a set and logs the miss, if nothing is unusual about it. Returns with the key
/// of the last byte in rcx, and the offset of its entry in rax.
const uint8_t* emit_miss(Assembler& code, const HitTables& hits, const Cache& cache,
                         const HitTables::Log& log, size_t counter, HitTables::Handler handler) {
  code.align(16);
  const uint8_t* const start = code.getCurr();
  const Reg64 &key = rcx, &entry = rsi, &set = rdi;
  std::vector<uint8_t*> unusual;
  const auto leave = [&] {
    code.mov(eax, entry.cvt32());
    code.pop(set);
    code.pop(entry);
    code.ret();
  };
  code.push(entry);
  code.push(set);
  code.movzx(ecx, code.word[rax + offsetof(Probe, reference) + offsetof(Reference, reach)]);
  code.add(key, rdx);
  code.shr(key, cache.key_bits);
  code.mov(entry.cvt32(), key.cvt32());
  code.shl(entry.cvt32(), entry_bits);
  code.and_(entry.cvt32(), entry_mask);
  code.mov(rdi, rdx);
  code.shr(rdi, cache.key_bits);
  code.cmp(rdi, key);
  unusual.push_back(code.jump_if(not_equal));
  code.cmp(code.qword[entry + low(&cache.entries->key)], static_cast<uint32_t>(Cache::no_key));
  unusual.push_back(code.jump_if(not_equal));
  code.and_(set.cvt32(), cache.set_mask);
  code.cmp(code.dword[set * 4 + low(cache.spares_in_use)], 0);
  unusual.push_back(code.jump_if(not_equal));
  code.mov(rdi, code.ptr[Assembler::at(&log.next)]);
  code.cmp(edi, low(std::end(log.misses)));
  unusual.push_back(code.jump_if(equal));

  code.mov(code.ptr[rdi + offsetof(Miss, address)], rdx);
  code.mov(code.ptr[rdi + offsetof(Miss, probe)], rax);
  code.inc(code.qword[rax + counter]);
  code.add(edi, sizeof(Miss));
  code.mov(code.ptr[Assembler::at(&log.next)], rdi);

  // The least of the times, each with its way in the low bits.
  const auto way_count = static_cast<int>(std::bit_ceil(cache.associativity));
  code.mov(set.cvt32(), key.cvt32());
  code.and_(set.cvt32(), cache.set_mask);
  code.imul(set.cvt32(), set.cvt32(), static_cast<int>(cache.associativity * sizeof *cache.ways));
  code.add(set.cvt32(), low(cache.ways));
  for (unsigned way = 0; way < cache.associativity; ++way) {
    code.mov(eax, code.ptr[set + way * sizeof *cache.ways]);
    code.imul(way == 0 ? rdx : rax, code.ptr[rax + offsetof(Entry, time)], way_count);
    if (way == 0) continue;
    code.add(rax, way);
    code.cmp(rax, rdx);
    code.cmovb(rdx, rax);
  }
  code.and_(edx, way_count - 1);
  const Xbyak::Address oldest = code.dword[set + rdx * sizeof *cache.ways];
  code.mov(eax, oldest);
  code.mov(code.qword[rax + offsetof(Entry, key)], Cache::no_key);
  code.lea(eax, code.ptr[entry + low(cache.entries)]);
  code.mov(oldest, eax);
  code.mov(code.ptr[rax + offsetof(Entry, key)], key);
  leave();

  for (uint8_t* jump : unusual) code.aim_here(jump);
  code.mov(rdi, key);
  call_handler(code, hits, handler);
  code.mov(key, rdi);
  leave();
  return start;
}

} // namespace

void Prober::emit_routines(Assembler& code, HitTables& hits) {
  code.fetch_miss = code.getCurr();
  call_handler(code, hits, hits.refer);
  code.ret();
  code.line_miss =
      emit_miss(code, hits, hits.data.lines, hits.line_misses, offsetof(Probe, line_misses), hits.refer);
  code.page_miss = emit_miss(code, hits, hits.data.pages, hits.page_misses, offsetof(Probe, page_misses),
                             hits.refer_to_page);
  code.keep_as_routines();
}

Prober::Prober(Assembler& code, const Plan& plan, Values& values, uint32_t piece)
    : code_(code), plan_(plan), values_(values), hits_(*plan.tape->hits), probes_(plan.tape->probes(piece)) {}

void Prober::advance_clock() {
  code_.add(budget_register, plan_.block.guest_instructions * HitTables::ticks_per_instruction);
  code_.cmp(code_.ptr[Assembler::at(&hits_.deadline)], budget_register);
}

void Prober::count(Probe& probe) {
  code_.mov(rax, reinterpret_cast<uintptr_t>(&probe.runs));
  code_.inc(code_.qword[rax]);
}

/// Returns the register that has it.
Reg64 Prober::load_time(int32_t time) {
  if (time == 0) return budget_register;
  code_.lea(rdx, code_.ptr[budget_register + time]);
  return rdx;
}

void Prober::before(unsigned place) {
  const ir::Instruction& at = plan_.block.code[place];
  if (at.code != ir::Code::Exit && (at.code != ir::Code::ExitIf || at.jump() > ir::Jump::Breakpoint)) return;
  for (Probe* probe : std::exchange(uncounted_, {})) count(*probe);
}

void Prober::after(unsigned place) {
  const ir::Instruction& at = plan_.block.code[place];
  const bool is_fetch = at.code == ir::Code::Mark;
  if (!is_fetch && !AccessTape::is_access(at)) return;
  const unsigned wanted = is_fetch ? at.detail : std::exchange(word_, word_ + 2);
  const auto probe = std::ranges::find_if(probes_, [&](const Probe& one) {
    return (one.reference.use == Use::Fetch) == is_fetch && one.reference.place == wanted;
  });
  if (probe == probes_.end()) return;
  if (probe->reference.is_optional) uncounted_.push_back(&*probe);
  is_fetch ? look_up_fetch(*probe) : look_up_access(*probe, plan_.steps[place]);
}

void Prober::look_up_fetch(const Probe& probe) {
  const uint64_t first = code_.arch.code_address(plan_.block.address) + probe.reference.place;
  Stub stub{code_.fetch_miss, &probe, {}, first};
  const auto use = [&](const Cache& cache, std::optional<uint64_t>& fetched) {
    const uint64_t last_key = (first + probe.reference.reach) >> cache.key_bits;
    for (uint64_t key = first >> cache.key_bits; key <= last_key; ++key) {
      if (std::exchange(fetched, key) == key) continue;
      const Entry& entry = cache.entries[key % Cache::entry_count];
      code_.mov(rax, key);
      code_.cmp(rax, code_.ptr[Assembler::at(&entry.key)]);
      stub.jumps.push_back(code_.jump_if(not_equal));
      const Reg64 time = load_time(probe.time - static_cast<int>(last_key - key));
      code_.mov(code_.ptr[Assembler::at(&entry.time)], time);
    }
  };
  use(hits_.code.lines, fetched_line_);
  use(hits_.code.pages, fetched_page_);
  stub.resume = code_.getCurr();
  stubs_.push_back(std::move(stub));
}

void Prober::look_up_access(const Probe& probe, const Plan::Step& step) {
  const auto& [lines, pages] = hits_.data;
  const Plan::Group& group = plan_.groups[step.group];
  if (!group.base) code_.mov(rdx, group.page);
  const Reg64 base = group.base ? values_.clean(*group.base, rdx) : rdx;
  const auto check = [&](const Cache& cache, Stub stub) {
    code_.and_(eax, entry_mask);
    code_.cmp(rcx, code_.ptr[rax + low(&cache.entries->key)]);
    stub.jumps = {code_.jump_if(not_equal)};
    stub.resume = code_.getCurr();
    stubs_.push_back(std::move(stub));
  };
  code_.lea(rcx, code_.ptr[base + (step.offset + probe.reference.reach)]);
  code_.shr(rcx, lines.key_bits);
  if (probe.reference.reach == 0) {
    code_.imul(eax, ecx, sizeof(Entry));
  } else {
    // Matching the last byte's line against the first byte's entry rejects what spans lines.
    code_.lea(eax, code_.ptr[base + step.offset]);
    code_.shr(eax, lines.key_bits - entry_bits);
  }
  check(lines, {code_.line_miss, &probe, base, static_cast<uint64_t>(step.offset)});
  const Reg64 time = load_time(probe.time);
  code_.mov(code_.ptr[rax + low(&lines.entries->time)], time);

  // A group lies in one page, which is then the newest already.
  const bool is_in_group = step.offset + probe.reference.reach < group.high;
  if (std::exchange(accessed_group_, is_in_group ? std::optional(step.group) : std::nullopt) == step.group &&
      is_in_group && pages.key_bits >= int{page_bits})
    return;
  code_.shr(rcx, pages.key_bits - lines.key_bits);
  code_.imul(eax, ecx, sizeof(Entry));
  check(pages, {code_.page_miss, &probe, rcx});
  code_.mov(code_.ptr[rax + low(&pages.entries->time)], time);
}

void Prober::emit_stubs() {
  for (const Stub& stub : stubs_) {
    for (uint8_t* jump : stub.jumps) code_.aim_here(jump);
    stub.base ? code_.lea(rdx, code_.ptr[*stub.base + stub.offset]) : code_.mov(rdx, stub.offset);
    if (stub.routine == code_.page_miss) code_.shl(rdx, hits_.data.pages.key_bits);
    code_.mov(rax, reinterpret_cast<uintptr_t>(stub.probe));
    code_.call(stub.routine);
    if (stub.routine == code_.page_miss) load_time(stub.probe->time);
    code_.jmp(stub.resume);
  }
}

} // namespace clew::jit
