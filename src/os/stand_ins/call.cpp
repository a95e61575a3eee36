#include "os/stand_ins/call.h"

#include "arch/s390x.h"
#include "base/text.h"
#include "os/input/stream.h"
#include "os/linux/tasks/tasks.h"
#include "os/stand_ins/heap.h"

#include <cstring>
#include <fmt/core.h>

namespace clew::stand_in {
namespace {

/// Ends a stand-in's turn. The pc says what comes next.
struct Left {};

/// The process's component.
struct LastingMemory {
  std::map<std::string, uint64_t> addresses;
  auto fields() { return std::tie(addresses); }
};

const libc::Function& no_function() {
  static const libc::Summary none{};
  static const libc::Function function(none, 0);
  return function;
}

std::vector<Frame>& frames_of(Machine& machine) {
  return machine.state().thread().components.edit<Frames>().list;
}
uint64_t stack_pointer(Machine& machine) {
  return machine.concretize(machine.registers().get(machine.arch().stack_pointer));
}

/// Makes the last frame whose `field` is the stack pointer the innermost. If there is none, the path ends.
bool unwind(Machine& machine, uint64_t Frame::*field) {
  const uint64_t wanted = stack_pointer(machine);
  std::vector<Frame>& frames = frames_of(machine);
  while (!frames.empty() && wanted - frames.back().*field >
                                (field == &Frame::stack_pointer ? 0U : frames.back().inner_arguments))
    frames.pop_back();
  if (frames.empty())
    machine.end({Ending::Kind::Unsupported, {}, "the program comes into the middle of a stand-in"});
  return !frames.empty();
}

void finish_frame(const Call& call, Value result) {
  if (call.frame().origin == Frame::Origin::Program) {
    call.litter_stack(call.frame().stack_pointer, Call::scratch_size);
    call.finish(result);
    if (const auto popped = call.runtime.popped.find(call.name); popped != call.runtime.popped.end())
      call.machine.registers().set(call.machine.arch().stack_pointer,
                                   stack_pointer(call.machine) + popped->second * call.word_bytes());
    return frames_of(call.machine).pop_back();
  }
  std::vector<Frame>& frames = frames_of(call.machine);
  const bool is_detour = frames.back().origin == Frame::Origin::Detour;
  frames.pop_back();
  if (is_detour)
    frames.back().has_failed |= !result.is(0);
  else
    frames.back().journal.push_back(result);
}

} // namespace

Call::Call(Machine& running, const Runtime& shared, std::string_view called)
    : libc::Call(running, shared.library, no_function()), runtime(shared), name(called) {}

void Call::enter(Machine& machine, std::string_view name, uint64_t resume) {
  const uint64_t top = stack_pointer(machine);
  std::vector<Frame>& frames = frames_of(machine);
  // The program has left these without returning.
  std::erase_if(frames, [&](const Frame& frame) { return frame.stack_pointer == top; });
  frames.push_back({std::string(name), Frame::Origin::Program, resume, top});
  machine.jump(resume);
}

void Call::run(Machine& machine, const Runtime& runtime) {
  const uint64_t resume = machine.pc();
  if (!unwind(machine, &Frame::stack_pointer)) return;
  while (machine.pc() == resume && !machine.state().ending && !machine.state().thread().pending_jump) {
    machine.check_stop();
    const auto& [name, stand_in] = *runtime.functions.find(frames_of(machine).back().name);
    Call call(machine, runtime, name);
    try {
      try {
        finish_frame(call, stand_in(call));
      } catch (const libc::Abort& abort) {
        call.detour(".fail",
                    {call.store_text(Heap(call).allocate(abort.message.size() + 2), abort.message + '\n')});
      }
    } catch (const Left&) {
    }
  }
}

void Call::come_back(Machine& machine, bool from_kernel) {
  const SystemCallConvention& convention = machine.arch().system_calls;
  Value result = machine.registers().get(from_kernel ? convention.result : machine.arch().calls.result);
  if (from_kernel && convention.failure)
    result = ite(eq(machine.registers().get(*convention.failure), 0), result, -result);
  if (!unwind(machine, &Frame::inner_stack_pointer)) return;
  Frame& frame = frames_of(machine).back();
  const Registers before = frame.saved.value_or(machine.registers());
  const CallingConvention& calls = machine.arch().calls;
  // What else the program's own code has changed, such as the rounding mode, stays so.
  if (from_kernel || frame.is_arranged) machine.registers() = before;
  for (const Slot slot : calls.arguments) machine.registers().set(slot, before.get(slot));
  if (calls.link) machine.registers().set(*calls.link, before.get(*calls.link));
  machine.registers().set(machine.arch().stack_pointer, frame.stack_pointer);
  frame.saved.reset();
  frame.inner_stack_pointer = 0, frame.inner_arguments = 0, frame.is_arranged = false;
  frame.journal.push_back(result);
  machine.jump(frame.resume);
}

std::optional<Value> Call::recall() {
  const std::vector<Value>& journal = frame().journal;
  return recalled_ < journal.size() ? std::optional(journal[recalled_++]) : std::nullopt;
}

Value Call::record(Value value) { return ++recalled_, frame().journal.emplace_back(value); }

void Call::forget() { frame().journal.clear(), recalled_ = 0; }

void Call::leave() { throw Left{}; }

void Call::give_up(std::string_view what) const {
  machine.end(
      {Ending::Kind::Unsupported, {}, fmt::format("the stand-in for {} does not cover {}", name, what)});
  leave();
}

/// The parent of a `vfork` gets its memory back, but would not learn of changes to the components.
void Call::check_own_memory() const {
  if (info_of(machine.state().process()).borrows_memory) give_up("a call in the child of vfork");
}

std::vector<Value> Call::to_words(const Words& given) const {
  std::vector<Value> words;
  for (const Word& each : given) words.push_back(resize_signed(each.value, word_bits()));
  return words;
}

Value Call::system_call(std::string_view call, const Words& arguments) {
  const auto number = runtime.call_numbers.find(call);
  if (number == runtime.call_numbers.end()) give_up("this architecture");
  return system_call(number->second, arguments,
                     call == "clone" ? runtime.code.clone : runtime.code.system_call);
}

Value Call::system_call(uint64_t number, const Words& arguments, uint64_t instruction) {
  if (const std::optional<Value> known = recall()) return *known;
  const Arch& arch = machine.arch();
  const std::vector<Slot>& slots = arch.system_calls.arguments;
  const std::vector<Value> words = to_words(arguments);
  const uint64_t below = scratch(2);
  // Only MIPS has too few registers, and passes the rest as a function would.
  for (size_t i = slots.size(); i < words.size(); ++i) store(below + i * word_bytes(), words[i]);
  frame().saved = machine.registers();
  frame().inner_stack_pointer = below;
  for (size_t i = 0; i < slots.size(); ++i)
    machine.registers().set(slots[i], i < words.size() ? words[i] : word(0));
  machine.registers().set(arch.id == ArchId::S390x ? s390x_slot::r(1) : arch.system_calls.number, number);
  machine.registers().set(arch.stack_pointer, below);
  machine.jump(instruction);
  leave();
}

Value Call::checked(Value result) const {
  if (!is_failure(result)) return result;
  store_int(errno_address(), -result);
  return word(-1);
}

Value Call::call_program(uint64_t address, const Words& arguments,
                         const std::function<void(Registers&)>& arrange) {
  if (const std::optional<Value> known = recall()) return *known;
  const Registers before = machine.registers();
  if (arrange) arrange(machine.registers());
  begin_call(machine, address, to_words(arguments), runtime.code.returned);
  frame().is_arranged = arrange != nullptr;
  frame().inner_arguments = is_windows() && word_bits() == 32 ? 4 * arguments.size() : 0;
  const uint64_t top = stack_pointer(machine);
  frame().saved = before;
  frame().inner_stack_pointer = top + (machine.arch().calls.link ? 0 : word_bytes());
  leave();
}

void Call::push(Frame::Origin origin, std::string_view routine, const Words& arguments) const {
  Frame inner{std::string(routine), origin, frame().resume, frame().stack_pointer, to_words(arguments)};
  frames_of(machine).push_back(std::move(inner));
  leave();
}

Value Call::perform(std::string_view routine, const Words& arguments) {
  if (const std::optional<Value> known = recall()) return *known;
  push(Frame::Origin::Perform, routine, arguments);
}

void Call::detour(std::string_view routine, const Words& arguments) {
  push(Frame::Origin::Detour, routine, arguments);
}

uint64_t Call::scratch(unsigned index) const {
  return align_down(frame().stack_pointer - machine.arch().calls.red_zone, 16) - (index + 1) * scratch_size;
}

void Call::litter_stack(uint64_t top, size_t size) const {
  if (machine.state().components.find<DeclaredInputs>() ||
      machine.memory().accessible(top - size, size, Write) < size)
    return;
  const uint64_t bytes = machine.in_byte_order(word(runtime.code.returned)).number();
  std::vector<uint8_t> litter(size);
  for (size_t offset = 0; offset < size; offset += word_bytes())
    std::memcpy(&litter[offset], &bytes, word_bytes());
  machine.memory().write_bytes(top - size, litter);
}

Value Call::offset_argument(unsigned& index) const {
  return has_wide_offsets() ? wide_argument(index) : resize_signed(argument(index++), 64);
}

Value Call::narrow_offset(unsigned& index) const {
  const Value offset = offset_argument(index), narrow = resize(offset, word_bits());
  if (!machine.prefer(eq(resize_signed(narrow, 64), offset))) give_up("offsets of more than 2 GiB");
  return narrow;
}

Chunk Call::loose_text(uint64_t address, uint64_t limit) const {
  if (auto found = has_terms(address, limit) ? string(address, limit) : std::nullopt) {
    const Value length = resize(length_of(*found), 32);
    return {std::move(*found), length};
  }
  std::vector<Value> found = text(address, limit);
  const Value length(found.size(), 32);
  return {std::move(found), length};
}

Value Call::summarise(std::string_view summary, std::optional<unsigned> size) {
  static const auto by_name = [] {
    using namespace libc;
    std::unordered_map<std::string_view, const Summary*> all;
    for (const Summary* each : summaries_of({string_summaries, token_summaries, memory_summaries,
                                             number_summaries, scanning_summaries, printing_summaries}))
      all.emplace(each->name, each);
    return all;
  }();
  const auto attempt = by_name.at(summary)->run;
  if (const libc::Result result = attempt(*this)) return *result;
  if (size) set_argument(*size, word(pointer(*size)));
  look_far();
  unreadable.reset();
  if (const libc::Result result = attempt(*this)) return *result;
  refuse();
}

void Call::refuse() const {
  if (unreadable) throw MemoryFault{*unreadable, Read};
  give_up("this format or text");
}

Value Call::store_text(uint64_t address, std::string_view text) const {
  GuestBytes(std::string(text) + '\0').store(machine, address);
  return word(address);
}

void Call::copy(uint64_t to, uint64_t from, uint64_t size) const {
  GuestBytes::load(machine, from, size).store(machine, to);
}

void Call::fill(uint64_t address, uint64_t size, Value byte) const {
  machine.check_access(address, size, Write);
  const std::vector<uint8_t> page(std::min(size, page_size), byte.number());
  for (uint64_t done = 0; done < size; done += byte.is_concrete() ? page_size : 1) {
    machine.check_stop();
    if (byte.is_concrete())
      machine.memory().write_bytes(address + done, std::span(page).first(std::min(page_size, size - done)));
    else
      machine.memory().write(address + done, byte);
  }
}

uint64_t Call::lasting(std::string_view key, uint64_t size, const std::function<void(uint64_t)>& make) const {
  if (const LastingMemory* known = machine.state().process().components.find<LastingMemory>())
    if (const auto found = known->addresses.find(std::string(key)); found != known->addresses.end())
      return found->second;
  const uint64_t address = Heap(*this).allocate_fresh(size);
  statics<LastingMemory>().addresses.emplace(key, address);
  if (make) make(address);
  return address;
}

Value Call::unsigned_int(Value result) const {
  const ArchId id = machine.arch().id;
  return id == ArchId::PowerPc64 || id == ArchId::S390x ? resize(result, 64) : result;
}

} // namespace clew::stand_in
