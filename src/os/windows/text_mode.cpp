#include "os/windows/text_mode.h"

#include "os/input/stream.h"
#include "os/linux/streams.h"
#include "os/stand_ins/heap.h"
#include "os/windows/text.h"

namespace clew::windows {
namespace {

struct Translation {
  Mode mode = Mode::Binary;
  bool has_ended = false;
  std::optional<Value> peeked; ///< after a CR, from what cannot go back
  uint64_t skipped = 0;        ///< from Ctrl-Z on
  std::vector<uint64_t>
      joined; ///< for each recent LF that lost its CR, how many bytes were given from there on
  auto fields() { return std::tie(mode, has_ended, peeked, skipped, joined); }
};

/// The process's component.
struct Translations {
  std::map<int, Translation> by_descriptor;
  auto fields() { return std::tie(by_descriptor); }
};

const Translation& translation_of(const State& state, int descriptor) {
  static const Translation none;
  const auto& all = state.process().components.find<Translations>()->by_descriptor;
  const auto found = all.find(descriptor);
  return found == all.end() ? none : found->second;
}

Translation& edit_translation(State& state, int descriptor) {
  return state.process().components.edit<Translations>().by_descriptor[descriptor];
}

bool translates_lines(Mode mode) { return mode == Mode::Text || mode == Mode::Utf8; }

std::vector<Value> translated(const Call& call, const std::vector<Value>& raw, Translation& translation) {
  constexpr uint64_t remembered = 1 << 16;
  Value is_plain = Value::truth(true);
  for (const Value byte : raw) is_plain = is_plain & ne(byte, '\r') & ne(byte, end_of_text);
  const bool needs_care = !call.machine.prefer(is_plain);
  std::vector<Value> text;
  std::vector<uint64_t> joined;
  for (size_t i = 0; i < raw.size(); ++i) {
    if (needs_care && !call.machine.prefer(ne(raw[i], end_of_text))) {
      translation.has_ended = true, translation.skipped = raw.size() - i;
      break;
    }
    if (needs_care && i + 1 < raw.size() && !call.machine.prefer(ne(raw[i], '\r') | ne(raw[i + 1], '\n')))
      joined.push_back(text.size());
    else
      text.push_back(raw[i]);
  }
  std::erase_if(translation.joined, [](uint64_t distance) { return distance > remembered; });
  for (uint64_t& distance : translation.joined) distance += text.size();
  for (const uint64_t place : joined) translation.joined.push_back(text.size() - place);
  return text;
}

/// These routines take what their system calls do.
Value read_descriptor(Call& call) {
  const auto descriptor = static_cast<int>(call.note(0));
  const uint64_t buffer = call.note(1), size = call.note(2);
  if (call.once([&] { return prepare_read(call.machine, descriptor); }).is(1))
    return call.system_call("read", {descriptor, buffer, size});
  Translation translation = translation_of(call.machine.state(), descriptor);
  if (translation.has_ended || size == 0) return call.word(0);
  const std::optional<Value> held = std::exchange(translation.peeked, {});
  const Value count = call.system_call("read", {descriptor, buffer, size - held.has_value()});
  if (call.is_failure(count)) return count;
  std::vector<Value> raw = load_units(call, buffer, 1, call.machine.concretize(count));
  if (held) raw.insert(raw.begin(), *held);
  if (!raw.empty() && !call.machine.prefer(ne(raw.back(), '\r')) &&
      call.machine.branch(eq(call.system_call("read", {descriptor, call.scratch(0), 1}), 1))) {
    const Value next = load_units(call, call.scratch(0), 1, 1)[0];
    if (call.machine.branch(eq(next, '\n')))
      raw.push_back(next);
    else if (call.is_failure(call.system_call("lseek", {descriptor, -1, SEEK_CUR})))
      translation.peeked = next;
  }
  const std::vector<Value> text = translated(call, raw, translation);
  store_units(call, buffer, text);
  edit_translation(call.machine.state(), descriptor) = std::move(translation);
  return call.word(text.size());
}

/// A terminal shows lines, however they end.
Value write_descriptor(Call& call) {
  const auto descriptor = static_cast<int>(call.note(0));
  const Value size = call.frame().notes[2];
  if (!translates_lines(mode_of(call.machine.state(), descriptor)) ||
      terminal_stream(call.machine.state(), descriptor))
    return call.system_call("write", {descriptor, call.note(1), size});
  const Value length = call.once([&] {
    GuestBytes raw;
    for (const Value byte : load_units(call, call.note(1), 1, call.note(2))) {
      if (!call.machine.prefer(ne(byte, '\n'))) raw.append(Value('\r', 8));
      raw.append(byte);
    }
    const uint64_t block = stand_in::Heap(call).allocate(raw.size());
    return raw.store(call.machine, block), call.frame().notes.push_back(call.word(block)), raw.size();
  });
  for (uint64_t done = 0; done < length.number();) {
    const Value result = call.system_call("write", {descriptor, call.note(3) + done, length - done});
    if (call.is_failure(result)) return stand_in::Heap(call).free(call.note(3)), result;
    done += result.number();
  }
  return stand_in::Heap(call).free(call.note(3)), size;
}

Value seek_descriptor(Call& call) {
  const auto descriptor = static_cast<int>(call.note(0));
  const Value distance = call.frame().notes[1],
              result = call.system_call("lseek", {descriptor, distance, call.note(2)});
  const bool only_asks = distance.is(0) && call.note(2) == SEEK_CUR;
  if (!call.is_failure(result) && !only_asks)
    set_mode(call.machine.state(), descriptor, mode_of(call.machine.state(), descriptor));
  return result;
}

Value close_descriptor(Call& call) {
  const Value result = call.system_call("close", {call.note(0)});
  return call.statics<Translations>().by_descriptor.erase(static_cast<int>(call.note(0))), result;
}

} // namespace

Mode mode_of(const State& state, int descriptor) { return translation_of(state, descriptor).mode; }
void set_mode(State& state, int descriptor, Mode mode) { edit_translation(state, descriptor) = {mode}; }

bool prepare_read(Machine& machine, int descriptor, bool raw) {
  const bool is_text = !raw && translates_lines(mode_of(machine.state(), descriptor));
  const std::optional<StreamCursor> cursor = stream_cursor(machine.state(), descriptor);
  if (!cursor) return !is_text;
  const Stream& stream = find_stream(machine, cursor->input);
  if (stream.is_translated && !is_text)
    machine.report({Caveat::Kind::Gap,
                    "the program reads one file in both text and binary mode, and no input with CR LF or "
                    "Ctrl-Z was tried",
                    ""});
  if (stream.is_translated || !is_text) return true;
  const bool has_own_line_ends =
      (stream.shape.known + stream.shape.suffix).find_first_of({'\r', end_of_text}) != std::string::npos;
  if (!stream.pieces.empty() || has_own_line_ends) return false;
  edit_stream(machine, cursor->input).is_translated = true;
  if (const Stream& translated = find_stream(machine, cursor->input); translated.size)
    observe_position(machine, translated);
  return true;
}

Value size_in_file(Machine& machine, int descriptor, Value count) {
  const Translation& translation = translation_of(machine.state(), descriptor);
  Value size = count + translation.skipped + translation.peeked.has_value();
  for (const uint64_t distance : translation.joined)
    size = size + resize(ule(Value(distance, count.width()), count), count.width());
  return size;
}

StandInList text_mode_routines() {
  return {{".read", read_descriptor},
          {".write", write_descriptor},
          {".lseek", seek_descriptor},
          {".close", close_descriptor}};
}

} // namespace clew::windows
