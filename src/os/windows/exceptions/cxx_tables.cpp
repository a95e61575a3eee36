#include "os/windows/exceptions/cxx_tables.h"

namespace clew::windows {
namespace {

struct Reader {
  const Call& call;
  uint64_t place, base;

  uint32_t take(unsigned size = 4) {
    return call.machine.check_stop(), call.load(std::exchange(place, place + size), size);
  }
  int32_t integer() { return static_cast<int32_t>(take()); }
  uint64_t address() {
    const uint32_t offset = take();
    return offset == 0 ? 0 : base + offset;
  }
  Reader follow() { return {call, address(), base}; }
  /// The low ones of its first byte say how many bytes follow.
  uint32_t compressed() {
    const unsigned size = std::countr_one(call.load(place, 1) & 15) + 1;
    return size == 5 ? (++place, take()) : take(size) >> size;
  }
};

std::vector<CxxFunction::State> compressed_states(Reader reader) {
  std::vector<CxxFunction::State> states;
  std::vector<uint64_t> places;
  for (uint32_t count = reader.compressed(); count > 0; --count) {
    places.push_back(reader.place);
    const uint32_t head = reader.compressed(), kind = head & 3;
    // The outer state is the entry that lies so many bytes before this one.
    const auto outer = std::find(places.begin(), places.end() - 1, places.back() - (head >> 2));
    CxxFunction::State& state = states.emplace_back();
    state.outer = outer == places.end() - 1 ? -1 : static_cast<int32_t>(outer - places.begin());
    if (kind != 0) state.action = reader.address();
    if (kind == 1 || kind == 2) state.object = reader.compressed(), state.is_indirect = kind == 2;
  }
  return states;
}

CxxFunction::Catch compressed_catch(Reader& reader, uint64_t start) {
  const uint32_t has = reader.take(1);
  CxxFunction::Catch handler;
  if (has & 1) handler.adjectives = reader.compressed();
  if (has & 2) handler.type = reader.address();
  if (has & 4) handler.object = static_cast<int32_t>(reader.compressed());
  handler.handler = reader.address();
  for (uint32_t count = has >> 4 & 3; count > 0; --count)
    handler.continuations.push_back(has & 8 ? reader.address() : start + reader.compressed());
  return handler;
}

} // namespace

CxxFunction read_cxx_table(const Call& call, uint64_t table, uint64_t base, uint64_t pc) {
  constexpr uint32_t first_with_flags = 0x1993'0522;
  const bool is_long = call.word_bits() == 64;
  CxxFunction function;
  Reader head{call, table, base};
  const uint32_t version = head.take() & low_mask(29), state_count = head.take();
  for (Reader states = head.follow(); function.states.size() < state_count;)
    function.states.push_back({states.integer(), states.address()});
  const uint32_t try_count = head.take();
  for (Reader tries = head.follow(); function.tries.size() < try_count;) {
    CxxFunction::Try& block =
        function.tries.emplace_back(CxxFunction::Try{tries.integer(), tries.integer(), tries.integer()});
    const uint32_t count = tries.take();
    for (Reader catches = tries.follow(); block.catches.size() < count;)
      block.catches.push_back({catches.take(), catches.address(), catches.integer(), catches.address(),
                               is_long ? catches.take() : 0});
  }
  uint32_t changes = head.take();
  for (Reader places = head.follow(); is_long && changes-- > 0 && places.address() <= pc;)
    function.state = places.integer();
  head.place += is_long ? 8 : 4;
  const uint32_t flags = version >= first_with_flags ? head.take() : 0;
  function.catches_only_cxx = (flags & 1) != 0, function.is_noexcept = (flags & 4) != 0;
  return function;
}

CxxFunction read_compressed_cxx_table(const Call& call, uint64_t table, uint64_t base, uint64_t start,
                                      uint64_t pc) {
  enum Flag : uint8_t {
    is_catch = 1,
    is_in_parts = 2,
    has_tool_flags = 4,
    has_states = 8,
    has_tries = 0x10,
    only_cxx = 0x20,
    is_noexcept = 0x40
  };
  Reader head{call, table, base};
  const uint32_t flags = head.take(1);
  CxxFunction function{.is_noexcept = (flags & is_noexcept) != 0,
                       .catches_only_cxx = (flags & only_cxx) != 0};
  if (flags & has_tool_flags) head.compressed();
  if (flags & has_states) function.states = compressed_states(head.follow());
  if (flags & has_tries) {
    Reader tries = head.follow();
    const auto state = [&] { return static_cast<int32_t>(tries.compressed()); };
    for (uint32_t count = tries.compressed(); count > 0; --count) {
      CxxFunction::Try& block = function.tries.emplace_back(CxxFunction::Try{state(), state(), state()});
      Reader catches = tries.follow();
      for (uint32_t left = catches.compressed(); left > 0; --left)
        block.catches.push_back(compressed_catch(catches, start));
    }
  }
  Reader changes = head.follow();
  if (flags & is_catch) function.parent = head.compressed();
  if (flags & is_in_parts) {
    Reader parts = changes;
    changes.place = 0;
    for (uint32_t count = parts.compressed(); count > 0; --count)
      if (const uint64_t part = parts.address(), own = parts.address(); part == start) changes.place = own;
  }
  for (uint64_t count = changes.place == 0 ? 0 : changes.compressed(), at = start;
       count > 0 && (at += changes.compressed()) <= pc; --count)
    function.state = static_cast<int32_t>(changes.compressed()) - 1;
  return function;
}

} // namespace clew::windows
