// Writing to streams, where the summaries have not stepped in, and printing messages.
#include "os/stand_ins/heap.h"
#include "os/stand_ins/stream.h"

namespace clew::stand_in {
namespace {

using libc::concrete_chunk;
using libc::Passed;
using libc::Rope;

constexpr int standard_output = Stream::standard_output;

/// The forms whose names start with v take a list.
Rope formatted(Call& call, unsigned argument) {
  const bool takes_list = call.name.starts_with('v') || call.name.starts_with("__v");
  call.look_far();
  std::optional<Rope> rope =
      libc::format_arguments(call, argument, takes_list ? Passed::InList : Passed::Directly);
  if (!rope) call.refuse();
  return std::move(*rope);
}

template <int FileArgument, unsigned FormatArgument>
Value print(Call& call) {
  return Stream::of(call, FileArgument).put(call, [&] { return formatted(call, FormatArgument); });
}

template <unsigned FormatArgument>
Value print_to_descriptor(Call& call) {
  const Value length = call.once([&] {
    Chunk text = libc::joined(call.machine, formatted(call, FormatArgument));
    text.count = Value(call.machine.concretize(text.count), 32);
    const uint64_t block = Heap(call).duplicate(text);
    return call.frame().notes = {call.word(block)}, text.count;
  });
  const Value result = call.checked_call("write", {call.int_argument(0), call.note(0), length});
  return Heap(call).free(call.note(0)), resize(result, 32);
}

template <unsigned FormatArgument>
Value print_to_heap(Call& call) {
  const uint64_t place = call.pointer(0);
  const Chunk text = libc::joined(call.machine, formatted(call, FormatArgument));
  return call.store_word(place, Heap(call).duplicate(text)), text.count;
}

Value put_line(Call& call) {
  const Value count = Stream::of(call, standard_output).put(call, [&] {
    return Rope{call.loose_text(call.pointer(0)), concrete_chunk("\n")};
  });
  return slt(count, 0).is(1) || !(call.imitates_musl() || call.is_windows()) ? count : int_of(0);
}

Value put_string(Call& call) {
  const Value count = Stream::of(call, 1).put(call, [&] { return Rope{call.loose_text(call.pointer(0))}; });
  return slt(count, 0).is(1) ? count : int_of(call.imitates_musl() || call.is_windows() ? 0 : 1);
}

template <int FileArgument, unsigned ByteArgument>
Value put_character(Call& call) {
  const Value byte = resize(call.argument(ByteArgument), 8);
  const Value count = Stream::of(call, FileArgument).put(call, [&] { return Rope{{{byte}, {1, 32}}}; });
  return count.is(1) ? resize(byte, 32) : count;
}

Value write_items(Call& call) {
  const uint64_t size = call.machine.concretize(call.argument(1) * call.argument(2));
  if (size == 0) return call.word(0);
  const Value count = Stream::of(call, 3).put(call, [&] {
    return Rope{{GuestBytes::load(call.machine, call.pointer(0), size).values(), {size, 32}}};
  });
  return count.is(size) ? call.argument(2) : call.word(0);
}

Chunk variable_text(const Call& call, std::string_view variable) {
  return call.loose_text(call.load_word(call.runtime.variable(variable)));
}

Value print_error(Call& call) {
  const std::string cause = libc::error_text(call, call.load(call.errno_address(), 4));
  complain(call, [&] {
    const uint64_t prefix = call.pointer(0);
    if (prefix == 0 || call.text(prefix, 1).empty()) return Rope{concrete_chunk(cause + '\n')};
    return Rope{call.loose_text(prefix), concrete_chunk(": " + cause + '\n')};
  });
  return {};
}

/// Prints "program: message: cause". An `error` of nothing has no cause.
void print_message(Call& call, std::string_view program, unsigned format, std::optional<int> error) {
  complain(call, [&] {
    const bool has_message = call.pointer(format) != 0;
    Rope rope = has_message ? formatted(call, format) : Rope();
    rope.insert(rope.begin(), {variable_text(call, program), concrete_chunk(": ")});
    rope.push_back(
        concrete_chunk((error ? (has_message ? ": " : "") + libc::error_text(call, *error) : "") + '\n'));
    return rope;
  });
}

template <bool Exits>
Value warn(Call& call) {
  print_message(call, "program_invocation_short_name", Exits,
                call.name.ends_with('x') ? std::nullopt
                                         : std::optional<int>(call.load(call.errno_address(), 4)));
  return Exits ? call.perform(".exit", {call.int_argument(0)}) : Value();
}

Value report_error(Call& call) {
  Stream::of(call, standard_output).flush(call);
  print_message(call, "program_invocation_name", 2,
                call.integer(1) == 0 ? std::nullopt : std::optional(call.integer(1)));
  return call.machine.branch(eq(call.int_argument(0), 0)) ? Value()
                                                          : call.perform(".exit", {call.int_argument(0)});
}

Value fail_assertion(Call& call) {
  complain(call, [&] {
    const auto text = [&](unsigned argument) { return call.fixed_string(call.pointer(argument)); };
    return Rope{variable_text(call, "program_invocation_short_name"),
                concrete_chunk(": " + text(1) + ':' + std::to_string(call.integer(2)) + ": " +
                               (call.pointer(3) == 0 ? "" : text(3) + ": ") + "Assertion `" + text(0) +
                               "' failed.\n")};
  });
  return call.perform("abort", {});
}

} // namespace

StandInList output_functions() {
  return {
      {"printf vprintf", print<standard_output, 0>},
      {"__printf_chk __vprintf_chk", print<standard_output, 1>},
      {"fprintf vfprintf", print<0, 1>},
      {"__fprintf_chk __vfprintf_chk", print<0, 2>},
      {"dprintf vdprintf", print_to_descriptor<1>},
      {"__dprintf_chk __vdprintf_chk", print_to_descriptor<2>},
      {"asprintf vasprintf", print_to_heap<1>},
      {"__asprintf_chk __vasprintf_chk", print_to_heap<2>},
      {"sprintf snprintf vsprintf vsnprintf __sprintf_chk __snprintf_chk __vsprintf_chk __vsnprintf_chk",
       [](Call& call) { return call.summarise(call.name); }},
      {"puts", put_line},
      {"fputs fputs_unlocked", put_string},
      {"putchar putchar_unlocked", put_character<standard_output, 0>},
      {"putc fputc putc_unlocked fputc_unlocked _IO_putc __fputc_unlocked", put_character<1, 0>},
      {"__overflow", put_character<0, 1>},
      {"fwrite fwrite_unlocked", write_items},
      {"perror", print_error},
      {"warn warnx vwarn vwarnx", warn<false>},
      {"err errx verr verrx", warn<true>},
      {"error", report_error},
      {"__assert_fail __assert", fail_assertion},
      // The sandbox has no logger to hear them.
      {"openlog syslog vsyslog __syslog_chk __vsyslog_chk closelog", gives<0>},
      {"setlogmask", gives<0xff>},
  };
}

} // namespace clew::stand_in
