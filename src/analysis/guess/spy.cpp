#include "analysis/guess/spy.h"

#include "analysis/guess/fields.h"
#include "analysis/runtime_code.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/libc/recognition.h"

#include <algorithm>

namespace clew::guessing {
namespace {

using ir::Code;

constexpr size_t longest_text = 64, most_mismatches = 1024;
constexpr uint64_t work_a_block = 12, work_a_call = 60;

bool is_text(unsigned char byte) {
  return is_printable(byte) || byte == '\n' || byte == '\r' || byte == '\t';
}
bool is_separator(uint64_t byte) {
  return byte <= '~' && is_text(byte) && !is_in_field(static_cast<char>(byte));
}
bool is_word(std::string_view text) {
  constexpr size_t longest = 16;
  return text.size() > 1 && text.size() <= longest &&
         std::ranges::all_of(text, [](unsigned char byte) { return std::isalpha(byte); });
}
bool is_order(Code code) { return code >= Code::Ult && code <= Code::Sle; }

ir::Ref before_resizing(const ir::Block& block, ir::Ref ref) {
  while (block.code[ref].code >= Code::Extract && block.code[ref].code <= Code::SignExtend)
    ref = block.code[ref].a;
  return ref;
}

/// Besides comparisons, compilers use an exclusive or, and a difference that is then compared with a
/// constant.
std::vector<uint8_t> comparisons_in(const ir::Block& block) {
  const std::vector<ir::Instruction>& code = block.code;
  std::vector<uint8_t> marks(code.size());
  for (size_t place = 0; place < code.size(); ++place) {
    const ir::Instruction& at = code[place];
    if (at.operand_width < 8 ||
        !(at.code == Code::Eq || at.code == Code::Ne || is_order(at.code) || at.code == Code::Xor))
      continue;
    marks[place] = 1;
    if (code[at.b].code != Code::Constant) continue;
    const ir::Ref source = before_resizing(block, at.a);
    if (code[source].code == Code::Sub ||
        (code[source].code == Code::Add && code[code[source].b].code == Code::Constant))
      marks[source] = 1;
  }
  return marks;
}

} // namespace

void Spy::begin_run(size_t input_size, bool records) {
  input_size_ = input_size;
  sighting_.edges.clear();
  sighting_.matches.clear();
  sighting_.mismatches.clear();
  sighting_.separators = {};
  sighting_.words = sighting_.word_set = 0;
  noted_.clear();
  records_ = records;
  last_address_ = blocks_since_news_ = 0;
  calls_.clear();
}

/// In a stripped program that shows only once the entry point has called it.
void Spy::find_library(const Module& program) {
  const auto& layout = program.image->layout();
  if (!program.image->stripped() || !layout.interpreter.empty() || program.image->pe())
    library_ = linked_library(program).value_or(AddressRange());
  else if (const std::optional<bool> starts = libc::starts_library(machine_, program.bias + layout.entry))
    library_ = {machine_.pc(), *starts ? program.bias + layout.end - machine_.pc() : 0};
}

const std::vector<uint8_t>& Spy::marks_of(const ir::Block& block) {
  const auto [entry, is_new] = marks_.try_emplace(&block);
  if (!is_new) return entry->second;
  const std::optional<Module> module = platform_.locate(machine_.state(), block.address).module;
  if (module && module->is_program && !library_) find_library(*module);
  if ((module && is_runtime(*module)) || (library_ && library_->holds(block.address))) return entry->second;
  return entry->second = comparisons_in(block);
}

const uint8_t* Spy::on_block(const ir::Block& block, Arrival /*arrival*/) {
  const std::vector<uint8_t>& marks = marks_of(block);
  has_met_program = has_met_program || !marks.empty();
  block_ = marks.empty() || !is_on ? nullptr : &block;
  if (!block_) return nullptr;
  work_ += work_a_block;
  constexpr uint32_t usual_rounds = 64, patience = 4096;
  const uint32_t rounds = ++sighting_.edges[mix(std::exchange(last_address_, block.address), block.address)];
  blocks_since_news_ = rounds <= usual_rounds ? 0 : blocks_since_news_ + 1;
  if (blocks_since_news_ == patience) machine_.end({Ending::Kind::Stuck, {}, ""});
  return marks.data();
}

void Spy::note_mismatch(Comparison comparison) {
  const std::hash<std::string> hash;
  const auto& [numbers, width, texts, is_order] = comparison;
  if (sighting_.mismatches.size() < most_mismatches &&
      noted_.try_emplace(mix(numbers[0] + hash(texts[0]), numbers[1] + hash(texts[1]))).second)
    sighting_.mismatches.push_back(std::move(comparison));
}

void Spy::on_marked(unsigned place, const Interpreter& operands) {
  const ir::Instruction& at = block_->code[place];
  const uint64_t first = operands.value(at.a).number(),
                 second = (at.code == Code::Add ? -operands.value(at.b) : operands.value(at.b)).number();
  const bool has_constant = block_->code[at.b].code == Code::Constant;
  if (first == second && !is_order(at.code)) {
    // A loop that compares two words gets one step further with each letter.
    uint32_t& count = sighting_.matches[mix(block_->address, place)];
    count = has_constant || at.operand_width > 32 || first > 0xff
                ? 1
                : std::min<uint32_t>(count + 1, longest_text);
  }
  if (!records_ || (first == second && !is_order(at.code))) return;
  // Pointers say nothing of the input.
  const auto is_pointer = [&](uint64_t number) { return machine_.memory().accessible(number, 1, Read) != 0; };
  if (at.operand_width == machine_.arch().word_bits &&
      (is_pointer(first) || (is_pointer(second) && !has_constant)))
    return;
  if (has_constant && !is_order(at.code) && is_separator(second)) sighting_.separators.insert(second);
  // Two bytes from memory are most likely where two words begin to differ.
  const ir::Instruction &left = block_->code[before_resizing(*block_, at.a)],
                        &right = block_->code[before_resizing(*block_, at.b)];
  if (left.code == Code::Load && right.code == Code::Load && left.width == 8 && right.width == 8)
    note_mismatch(
        {.texts = {text_at(operands.value(left.a).number()), text_at(operands.value(right.a).number())}});
  note_mismatch({.numbers = {first, second}, .width = at.operand_width, .is_order = is_order(at.code)});
}

std::string Spy::text_at(uint64_t address) const {
  std::array<uint8_t, longest_text> bytes;
  const AddressSpace& memory = machine_.memory();
  const size_t size =
      memory.read_bytes(address, {bytes.data(), memory.accessible(address, bytes.size(), Read)});
  return {bytes.begin(), std::find_if_not(bytes.begin(), bytes.begin() + size, is_text)};
}

/// An object such as a `std::string` begins with a pointer to its text.
std::optional<std::string> Spy::text_behind(uint64_t argument) const {
  const unsigned word = machine_.arch().word_bytes();
  const AddressSpace& memory = machine_.memory();
  if (memory.accessible(argument, word, Read) < word) return std::nullopt;
  const uint64_t inner = machine_.in_byte_order(memory.read(argument, word)).number();
  return text_at(memory.accessible(inner, 1, Read) != 0 ? inner : argument);
}

/// Of a set of them, or of a format.
void Spy::note_separators(std::string_view text) {
  const bool is_format = text.find('%') != text.npos;
  if (!is_format && !std::ranges::all_of(text, is_separator)) return;
  for (const char byte : text)
    if (is_separator(byte) && byte != '%') sighting_.separators.insert(byte);
}

void Spy::on_departure(const Departure& departure) {
  if (!block_ || departure.jump != ir::Jump::Call) return;
  work_ += work_a_call;
  std::array<uint64_t, 3> arguments{};
  try {
    for (unsigned i = 0; i < arguments.size(); ++i) arguments[i] = CallFrame(machine_).argument(i).number();
  } catch (const MemoryFault&) {
    return;
  }
  for (const uint64_t argument : std::span(arguments).subspan(1))
    if (const auto byte = static_cast<uint32_t>(argument); is_separator(byte))
      sighting_.separators.insert(byte);
  const std::optional<std::string> first = text_behind(arguments[0]), second = text_behind(arguments[1]);
  // Many programs ask for more input for ever once it has run out.
  if (constexpr size_t patience = 16;
      first && ++calls_[mix(departure.instruction, arguments[0])] > input_size_ + patience)
    return machine_.end({Ending::Kind::Stuck, {}, ""});
  // A key that is hashed is never compared with a wrong one.
  if (records_ && first && !second && is_word(*first)) note_mismatch({.texts = {"", *first}});
  if (!second || arguments[0] == arguments[1]) return;
  if (records_) note_separators(*second);
  if (first && *first != *second && records_) note_mismatch({.texts = {*first, *second}});
  if (first != second || second->empty()) return;
  const auto is_constant = [&](uint64_t address) {
    return machine_.memory().accessible(address, 1, Write) == 0;
  };
  note_match(departure.instruction, *second, is_constant(arguments[0]) || is_constant(arguments[1]));
}

/// Two parts of the input can be equal in any number of ways, so those are all one event.
void Spy::note_match(uint64_t site, const std::string& text, bool has_constant) {
  const bool is_known =
      std::ranges::any_of(text, is_in_field) && (has_constant || std::ranges::count(words_, text) != 0);
  const uint64_t kind = is_known ? std::hash<std::string>()(text) : 0;
  if (!sighting_.matches.try_emplace(mix(site, kind), 1).second || !is_known) return;
  ++sighting_.words;
  sighting_.word_set += mix(site, kind);
}

} // namespace clew::guessing
