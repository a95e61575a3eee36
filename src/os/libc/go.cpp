// `consume` reads a rune, and looks for it in a string of those that it accepts. Once the rune is known to be
// there, the string is cut down to that one place, which is symbolic. The real code then runs as it is.
#include "os/libc/go.h"

#include "cpu/calling.h"
#include "term/byte_set.h"

#include <algorithm>

namespace clew::libc {
namespace {

/// The constant of ASCII that the Go string at `slot` stands for, or nothing.
std::string_view constant_at(Machine& machine, const Module& program, uint64_t slot) {
  constexpr uint64_t longest = 32;
  const Value start = machine.load(machine.word(slot), 8), size = machine.load(machine.word(slot + 8), 8);
  if (start.is_symbolic() || size.is_symbolic() || size.number() > longest) return {};
  const Segment* segment = program.image->segment_at(start.number() - program.bias);
  const std::span<const uint8_t> bytes = program.image->bytes_at(start.number() - program.bias);
  if (!segment || segment->protection != Read || bytes.size() < size.number()) return {};
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), size.number());
  return std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; }) ? text : std::string_view();
}

/// `getRune` has just returned. No register outlives a call in Go, so the string is the first on the stack.
void narrow_accepted(Machine& machine, const Module& program) {
  constexpr uint64_t frame_size = 160;
  const Value rune = machine.simplify(call_result(machine, 32));
  const Value frame = machine.registers().get(machine.arch().stack_pointer);
  if (rune.is_concrete() || frame.is_symbolic()) return;
  for (uint64_t slot = frame.number(); slot < frame.number() + frame_size; slot += 8) {
    const std::string_view accepted = constant_at(machine, program, slot);
    if (accepted.empty()) continue;
    const Value byte = resize(rune, 8);
    if (!machine.branch(ult(rune, 0x80) & ByteSet(accepted).contains(byte))) return;
    std::array<uint64_t, 0x80> places{};
    for (size_t i = 0; i < accepted.size(); ++i) places[accepted[i]] = i;
    machine.store(machine.word(slot),
                  machine.load(machine.word(slot), 8) + resize(lookup(places, 8, byte), 64));
    return machine.store(machine.word(slot + 8), machine.word(1));
  }
}

} // namespace

void hook_go_scanning(HookTable& hooks, const Module& program) {
  const Image& image = *program.image;
  // Such names show that arguments and results are passed in registers.
  if (image.layout().word_bits != 64 || image.symbols_named("runtime.morestack.abi0").empty()) return;
  const std::vector<Symbol> reader = image.symbols_named("fmt.(*ss).getRune"),
                            consumer = image.symbols_named("fmt.(*ss).consume");
  if (reader.empty() || consumer.empty()) return;
  hooks.add(
      {program.bias + reader[0].address,
       [&hooks, program, consume = consumer[0],
        is_hooked = std::make_shared<std::atomic<bool>>()](Machine& machine) {
         const Value caller = CallFrame(machine).return_address();
         if (caller.is_concrete() && caller.number() - program.bias - consume.address < consume.size &&
             !is_hooked->exchange(true))
           hooks.add({caller.number(), [program](Machine& returned) { narrow_accepted(returned, program); }});
       }});
}

} // namespace clew::libc
