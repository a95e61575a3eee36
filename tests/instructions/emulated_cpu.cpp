#include "emulated_cpu.h"

#include "arch/x86.h"

namespace clew::test {
namespace {

using namespace x86_slot;

constexpr uint64_t flag_reader = 0x30000000, flag_stack = flag_reader + 2 * page_size;
constexpr uint8_t pushf_and_int3[] = {0x9c, 0xcc};
constexpr unsigned status_flags = 0x8d5, direction_flag = 0x400, top_shift = 11;
/// The words that operands come from. Making the rest symbolic would only cost time.
constexpr unsigned symbolic_words = 16;

template <class AnyContext>
auto& vector_part(AnyContext& context, unsigned number, unsigned part) {
  return part < 2 ? context.floats.vectors[number][part] : context.upper_vectors[number][part - 2];
}

} // namespace

EmulatedCpu::EmulatedCpu(Translator& translator, const std::vector<ListedSnippet>& snippets, Tier tier)
    : arch_(translator.arch()), tier_(tier), bare_(translator, tier == Tier::Jit), blank_(arch_) {
  AddressSpace& memory = blank_.memory();
  memory.map(
      {page_of(snippets.front().address), page_of(snippets.back().address) + 2 * page_size, Read | Execute});
  for (const ListedSnippet& snippet : snippets) memory.write_bytes(snippet.address, snippet.code);
  memory.map({data_page, data_page + page_size, Read | Write});
  memory.map({flag_reader, flag_reader + page_size, Read | Execute});
  memory.map({flag_stack - page_size, flag_stack, Read | Write});
  memory.write_bytes(flag_reader, pushf_and_int3);
}

Value EmulatedCpu::operand(State& state, uint64_t number, unsigned width) {
  if (tier_ != Tier::Symbolic) return {number, width};
  state.path.edit_model().set(++next_variable_, number);
  return bare_.machine().terms().variable(next_variable_, width);
}

void EmulatedCpu::load(State& state, const Context& input) {
  const unsigned word = arch_.word_bits;
  Registers& registers = state.thread().registers;
  next_variable_ = 0;
  state.thread().pc = input.pc;
  for (unsigned i = 0; i < register_count(word); ++i) {
    const bool is_pointer = general + i == bx || general + i == sp;
    registers.set(general + i,
                  is_pointer ? Value(input.general[i], word) : operand(state, input.general[i], word));
    for (unsigned part = 0; part < vector_parts(word); ++part)
      registers.set(vector(word, i, part), operand(state, vector_part(input, i, part), 64));
  }
  registers.set(cc_dep1, operand(state, input.flags, word) & status_flags);
  registers.set(direction, (input.flags & direction_flag) != 0 ? ~uint64_t{0} : 1);

  const FloatState& floats = input.floats;
  const unsigned top = floats.x87_status >> top_shift & 7;
  registers.set(sse_mode, (floats.sse_control >> 13 & 7) | (floats.sse_control >> 3 & 8));
  registers.set(x87_control, floats.x87_control);
  registers.set(x87_status, floats.x87_status & ~(7U << top_shift));
  registers.set(x87_top, top);
  registers.set(x87_used, floats.x87_used);
  for (unsigned i = 0; i < 8; ++i) {
    registers.set(x87_significands + (top + i) % 8, operand(state, floats.stack[i][0], 64));
    registers.set(x87_exponents + (top + i) % 8, operand(state, floats.stack[i][1], 16));
  }

  state.memory().write_bytes(data_start, {reinterpret_cast<const uint8_t*>(input.data), sizeof input.data});
  for (unsigned i = 0; tier_ == Tier::Symbolic && i < symbolic_words; ++i)
    state.memory().write(data_start + 8 * i, operand(state, input.data[i], 64));
  numbers_ = state.path.model();
}

/// The flags exist only as the operation that last set them, so the guest has to be asked.
uint64_t EmulatedCpu::read_flags(State& state) {
  state.ending.reset();
  state.thread().pc = flag_reader;
  state.thread().registers.set(sp, flag_stack);
  bare_.run_to_end(state);
  return numbers_.evaluate(state.memory().read(flag_stack - arch_.word_bytes(), 4));
}

Context EmulatedCpu::save(State& state) {
  const unsigned word = arch_.word_bits;
  const Registers& registers = state.thread().registers;
  const auto number = [&](Slot slot) { return numbers_.evaluate(registers.get(slot)); };
  Context output{.pc = state.thread().pc, .fault_address = bare_.fault_address()};
  if (state.ending) output.signal = state.ending->code.number();
  for (unsigned i = 0; i < register_count(word); ++i) {
    output.general[i] = number(general + i);
    for (unsigned part = 0; part < vector_parts(word); ++part)
      vector_part(output, i, part) = number(vector(word, i, part));
  }

  FloatState& floats = output.floats;
  const unsigned top = number(x87_top);
  floats.sse_control = 0x1f80 | (number(sse_mode) & 7) << 13 | (number(sse_mode) & 8) << 3;
  floats.x87_control = number(x87_control);
  floats.x87_status = number(x87_status) | top << top_shift;
  floats.x87_used = number(x87_used);
  for (unsigned i = 0; i < 8; ++i) {
    floats.stack[i][0] = number(x87_significands + (top + i) % 8);
    floats.stack[i][1] = number(x87_exponents + (top + i) % 8);
  }

  const size_t concrete_bytes =
      state.memory().read_bytes(data_start, {reinterpret_cast<uint8_t*>(output.data), sizeof output.data});
  for (size_t i = concrete_bytes / 8; i < data_words; ++i)
    output.data[i] = numbers_.evaluate(state.memory().read(data_start + 8 * i, 8));
  output.flags = read_flags(state);
  return output;
}

std::optional<Context> EmulatedCpu::run(const Context& input) {
  State state = blank_;
  load(state, input);
  bare_.run_to_end(state);
  if (state.ending && state.ending->kind == Ending::Kind::Unsupported) return std::nullopt;
  return save(state);
}

} // namespace clew::test
