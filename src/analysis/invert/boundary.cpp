#include "analysis/invert/boundary.h"

#include <cstring>

namespace clew {
namespace {

using LengthWord = Boundary::LengthWord;
constexpr unsigned word_size = 4;

uint32_t number_in(const Arch& arch, const State& state, const LengthWord& word) {
  if (word.slot) return state.thread().registers.get(*word.slot).number();
  if (state.memory().accessible(word.address, word_size, Read) < word_size) return 0;
  const uint32_t number = state.memory().read(word.address, word_size).number();
  return arch.big_endian ? __builtin_bswap32(number) : number;
}

/// The registers, and the words outside the buffer that differ in `other`.
std::vector<LengthWord> suspects(const Arch& arch, const Boundary& boundary, const State& other) {
  std::vector<LengthWord> words;
  for (size_t slot = 0; slot < arch.slots.size(); ++slot)
    if (arch.slots[slot].width >= 8 * word_size && !arch.flags.contains(slot) && slot != arch.stack_pointer)
      words.push_back({slot});
  const AddressSpace& memory = boundary.state.memory();
  for (const uint64_t page : memory.written_pages()) {
    const uint8_t *ours = memory.host_page(page), *theirs = other.memory().host_page(page);
    for (uint64_t at = 0; at < page_size && ours != theirs; at += word_size)
      if (std::memcmp(ours + at, theirs + at, word_size) != 0 &&
          page + at + word_size - 1 - boundary.start >= boundary.size + word_size)
        words.push_back({std::nullopt, page + at});
  }
  return words;
}

} // namespace

std::vector<Value> values_of(std::string_view bytes) {
  std::vector<Value> values;
  values.reserve(bytes.size());
  for (const uint8_t byte : bytes) values.emplace_back(byte, 8);
  return values;
}

std::unique_ptr<State> Boundary::filled(Machine& machine, std::span<const Value> bytes, Value length) const {
  auto copy = std::make_unique<State>(state);
  AddressSpace& memory = copy->memory();
  Registers& registers = copy->thread().registers;
  const auto moved = [&](Value held, int64_t slope) {
    return resize(length, held.width()) * slope + (held.number() - slope * size);
  };
  for (const LengthWord& word : length_words) {
    if (word.slot)
      registers.set(*word.slot, moved(registers.get(*word.slot), word.slope));
    else
      memory.write(word.address,
                   machine.in_byte_order(
                       moved(machine.in_byte_order(memory.read(word.address, word_size)), word.slope)));
  }
  for (size_t i = 0; i < std::min(std::max(size, bytes.size() + 1), capacity); ++i)
    memory.write(start + i, i < bytes.size() ? bytes[i] : Value(0, 8));
  return copy;
}

void Boundary::measure(uint64_t most) {
  std::vector<uint8_t> rest(state.memory().accessible(start + size, most - std::min(most, size), Write));
  state.memory().read_bytes(start + size, rest);
  capacity = size + (std::ranges::find_if(rest, [](uint8_t byte) { return byte != 0; }) - rest.begin());
}

void Boundary::find_length(const Arch& arch, std::span<const Boundary> others) {
  constexpr int64_t steepest = 8;
  for (LengthWord word : suspects(arch, *this, others[0].state)) {
    const auto rise = [&](const Boundary& other) -> int64_t {
      return static_cast<int32_t>(number_in(arch, other.state, word) - number_in(arch, state, word));
    };
    const auto run = [&](const Boundary& other) { return static_cast<int64_t>(other.size - size); };
    word.slope = rise(others[0]) / run(others[0]);
    if (word.slope != 0 && std::abs(word.slope) <= steepest &&
        std::ranges::all_of(others,
                            [&](const Boundary& other) { return rise(other) == word.slope * run(other); }))
      length_words.push_back(word);
  }
}

void Boundary::guess_length(const Arch& arch, const State& earlier) {
  for (const LengthWord& word : suspects(arch, *this, earlier))
    if (const uint32_t number = number_in(arch, state, word);
        number == size || number == static_cast<uint32_t>(start + size))
      length_words.push_back(word);
}

} // namespace clew
