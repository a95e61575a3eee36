#include "trial.h"

#include "arch/x86.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew::test {
namespace {

using namespace x86_slot;

uint64_t hash_of_page(State& state, uint64_t page) {
  std::array<char, page_size> bytes;
  for (size_t done = 0; done < page_size;) {
    done += state.memory().read_bytes(page + done,
                                      {reinterpret_cast<uint8_t*>(bytes.data()) + done, page_size - done});
    if (done == page_size) break;
    bytes[done] = static_cast<char>(state.path.model().evaluate(state.memory().read(page + done, 1)));
    ++done;
  }
  return std::hash<std::string_view>()({bytes.data(), bytes.size()});
}

/// The flags' slots may be out of date, so a program shows its flags by pushing them.
void add_state(Record& record, const Arch& arch, State& state) {
  record.emplace_back("pc", state.thread().pc);
  record.emplace_back("instructions", state.instructions);
  record.emplace_back("signal", state.ending ? state.ending->code.number() : 0);
  for (size_t slot = general; slot < arch.slots.size(); ++slot)
    record.emplace_back(arch.slots[slot].name,
                        state.path.model().evaluate(state.thread().registers.get(slot)));
  for (const Mapping& mapping : state.memory().mappings().all())
    for (uint64_t page = mapping.start; page < mapping.end; page += page_size)
      record.emplace_back(fmt::format("the hash of page {:x}", page), hash_of_page(state, page));
}

} // namespace

State starting_state(const Arch& arch, const std::vector<uint8_t>& code, Random& random) {
  State state(arch);
  AddressSpace& memory = state.memory();
  memory.map({page_of(code_start), page_of(code_start) + 2 * page_size, Read | Write | Execute});
  memory.write_bytes(code_start, code);
  memory.map({stack_top - page_size, stack_top, Read | Write});
  memory.map({data_start, data_end, Read | Write});
  const uint64_t boundary = data_end - page_size;
  for (uint64_t offset = 0; offset < 256; offset += 8)
    for (const uint64_t start : {data_start, boundary - 128})
      memory.write(start + offset, {random.next(), 64});

  Registers& registers = state.thread().registers;
  for (size_t slot = general; slot < arch.slots.size(); ++slot) registers.set(slot, random.next());
  registers.set(sp, stack_top);
  registers.set(bx, boundary - random.below(80));
  registers.set(bp, 2 + random.below(20));
  state.thread().pc = code_start;
  return state;
}

Record finish(BareMachine& bare, State& state, uint64_t slice) {
  for (Record record;; state.ending.reset()) {
    bare.run_to_end(state, slice);
    add_state(record, bare.machine().arch(), state);
    const uint64_t page = page_of(bare.fault_address());
    if (page < data_start || page >= data_end) return record;
    record.emplace_back("fault address", bare.fault_address());
    const bool could_read = state.memory().accessible(page, 1, Read) != 0;
    state.memory().protect(page, page + page_size, could_read ? Read | Write : Read);
  }
}

std::string difference(const Record& expected, const Record& found) {
  const auto [wanted, got] = std::ranges::mismatch(expected, found);
  if (wanted == expected.end() || got == found.end()) return expected == found ? "" : "the number of faults";
  return fmt::format("{} is {:x}, should be {:x}", wanted->first, got->second, wanted->second);
}

} // namespace clew::test
