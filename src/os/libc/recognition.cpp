#include "os/libc/recognition.h"

#include "os/libc/file.h"
#include "os/libc/probe.h"
#include "os/linux/streams.h"

#include <algorithm>

namespace clew::libc {
namespace {

using namespace std::string_view_literals;
using Name = std::string_view;

/// Calls one function again and again, each time on fresh arguments.
class Trial {
public:
  explicit Trial(const Call& call) : call_(call), probe_(call.machine) {}

  /// A number, or text that is put in memory. `at` then gives its address.
  struct Argument {
    Argument(uint64_t value) : number(value) {}
    Argument(std::string_view bytes) : text(bytes) {}
    uint64_t number = 0;
    std::optional<std::string_view> text;
  };

  /// Whether the function returned.
  bool run(std::initializer_list<Argument> arguments, std::optional<File> input = {},
           std::string_view contents = {}) {
    if (std::exchange(is_spoilt_, false) || input) probe_.reset();
    values_ = {};
    for (size_t i = 0; const Argument& argument : arguments)
      values_[i++] = argument.text ? probe_.place(*argument.text) : argument.number;
    if (input) {
      replace_contents(probe_.machine().state(), input->descriptor(), std::string(contents));
      const std::optional<File> copy = File::at(probe_.machine(), input->address());
      copy->set(File::read_next, copy->get(File::read_end));
    }
    result_ = probe_.call(call_.function.address,
                          {values_[0], values_[1], values_[2], values_[3], values_[4], values_[5]});
    is_spoilt_ = !result_ || input;
    return result_.has_value();
  }

  /// The same without arguments, for a function of a few instructions.
  bool run_briefly(uint64_t instructions) {
    if (std::exchange(is_spoilt_, true)) probe_.reset();
    return (result_ = probe_.call(call_.function.address, {}, instructions)).has_value();
  }

  uint64_t at(unsigned argument) const { return values_[argument]; }
  bool gives(uint64_t number) const { return result_ == (number & low_mask(call_.word_bits())); }
  std::optional<int32_t> integer() const { return result_; }
  bool leaves(unsigned argument, std::string_view bytes) const {
    return result_ && probe_.bytes(at(argument), bytes.size()) == bytes;
  }
  bool holds(unsigned argument, uint64_t number, unsigned size) const {
    return probe_.holds(at(argument), number, size);
  }
  bool gives_long_long(uint64_t number) { return result_ && call_result(probe_.machine(), 64).is(number); }
  bool prints(std::string_view text) const { return result_ && probe_.output().ends_with(text); }

private:
  const Call& call_;
  Probe probe_;
  std::array<uint64_t, 6> values_{};
  std::optional<uint64_t> result_;
  bool is_spoilt_ = false;
};

/// Wide strings, which have IFUNCs too, fail these tests since their units are four bytes.
Name function_of_two_strings(Trial& trial) {
  if (!trial.run({"bcdab\0yz------------"sv, "ad\0pq"sv, 4})) return {};
  const uint64_t start = trial.at(0);
  if (trial.leaves(0, "ad\0ab"sv))
    return trial.gives(start) ? "strcpy" : trial.gives(start + 2) ? "stpcpy" : "";
  if (trial.leaves(0, "ad\0\0b"sv))
    return trial.gives(start) ? "strncpy" : trial.gives(start + 2) ? "stpncpy" : "";
  if (trial.leaves(0, "ad\0pb"sv))
    return trial.gives(start) ? "memmove" : trial.gives(start + 4) ? "mempcpy" : "";
  if (trial.leaves(0, "bcdabad\0"sv))
    return trial.run({"a\0--"sv, "bc"sv, 1}) && trial.leaves(0, "abc") ? "strcat" : "strncat";
  if (!trial.leaves(0, "bcdab\0yz"sv)) return {};
  if (trial.gives(start + 2)) return "strpbrk";
  if (trial.gives(5))
    return trial.run({"abc"sv, 2}) && trial.gives(2) ? "strnlen" : trial.gives(3) ? "strlen" : "";
  if (trial.gives(2) && trial.run({"xyz"sv, "ad"sv}) && trial.gives(3)) return "strcspn";
  if (trial.gives(0) && trial.run({"adaxad"sv, "ad"sv, 4}) && trial.gives(3)) return "strspn";
  if (trial.run({"xadad"sv, "ad"sv, 4}) && trial.gives(trial.at(0) + 1)) return "strstr";
  if (!trial.run({"ab"sv, "ba"sv, 2}) || trial.integer() >= 0 || !trial.run({"ba"sv, "ab"sv, 2}) ||
      trial.integer() <= 0)
    return {};
  const auto are_equal = [&](Name a, Name b, uint64_t limit) {
    return trial.run({a, b, limit}) && trial.integer() == 0;
  };
  const bool is_bounded = are_equal("ab", "ac", 1);
  if (are_equal("a", "A", 1)) return is_bounded ? "strncasecmp" : "strcasecmp";
  return !is_bounded ? "strcmp" : are_equal("a\0b"sv, "a\0c"sv, 3) ? "strncmp" : "memcmp";
}

Name function_of_string_and_byte(Trial& trial) {
  const auto place_of = [&](char byte, uint64_t limit) -> int64_t {
    if (!trial.run({"abcb\0e"sv, static_cast<uint64_t>(byte), limit})) return -2;
    return trial.gives(0) ? -1 : static_cast<int32_t>(*trial.integer() - trial.at(0));
  };
  const int64_t first = place_of('b', 6);
  if (trial.leaves(0, "bbbbbb\0"sv)) return first == 0 ? "memset" : "";
  if (first == 3) return place_of('e', 6) == -1 ? "strrchr" : "";
  if (first != 1) return {};
  const int64_t past_nul = place_of('e', 6);
  return past_nul == -1           ? "strchr"
         : past_nul == 4          ? "strchrnul"
         : past_nul != 5          ? ""
         : place_of('e', 2) == -1 ? "memchr"
                                  : "rawmemchr";
}

Name number_parser(Trial& trial, unsigned word_bits) {
  constexpr Name room = "--------";
  const auto gives_long_long = [&](Name text, uint64_t number) {
    return trial.run({text, room, 10}) && trial.gives_long_long(number);
  };
  const bool is_long_long = word_bits == 32 && gives_long_long("81985529216486895", 0x123456789abcdef);
  if (!trial.run({" \t-123z"sv, room, 10}) ||
      !(is_long_long ? trial.gives_long_long(-123) : trial.integer() == -123))
    return {};
  if (!trial.holds(1, trial.at(0) + 6, word_bits / 8))
    return is_long_long ? "atoll" : gives_long_long("4294967297", 4294967297) ? "atol" : "atoi";
  if (!trial.run({"9223372036854775809"sv, room, 10})) return {};
  const bool is_signed =
      is_long_long ? trial.gives_long_long(low_mask(63)) : trial.gives(low_mask(word_bits - 1));
  const auto gives = [&](uint64_t number) {
    return is_long_long ? trial.gives_long_long(number) : trial.gives(number);
  };
  if (!trial.run({"0x1fz"sv, room, 0}) || !gives(31) || !trial.run({"+zZ"sv, room, 36}) ||
      !gives(36 * 36 - 1))
    return {};
  if (trial.run({"0b1"sv, room, 0}) && gives(1))
    return is_long_long ? is_signed ? "__isoc23_strtoll" : "__isoc23_strtoull"
           : is_signed  ? "__isoc23_strtol"
                        : "__isoc23_strtoul";
  return is_long_long ? is_signed ? "strtoll" : "strtoull" : is_signed ? "strtol" : "strtoul";
}

/// What the arguments of the call look like.
class Arguments {
public:
  explicit Arguments(const Call& call) : call_(call) {}

  std::optional<uint64_t> number(unsigned index) const {
    const Value value = call_.argument(index);
    return value.is_concrete() ? std::optional(value.number()) : std::nullopt;
  }
  bool allows(unsigned index, Access access) const {
    return call_.machine.memory().accessible(number(index).value_or(0), 1, access) != 0;
  }
  bool is_format(unsigned index) const {
    return allows(index, Read) &&
           call_.concrete_string(*number(index)).value_or("").find('%') != std::string::npos;
  }
  bool is_symbolic_text(unsigned index) const {
    return allows(index, Read) && call_.has_terms(*number(index));
  }
  std::optional<File> file(unsigned index) const {
    return File::at(call_.machine, number(index).value_or(0));
  }
  std::optional<File> symbolic(std::optional<File> file) const {
    return file && stream_cursor(call_.machine.state(), file->descriptor()) ? file : std::nullopt;
  }

private:
  const Call& call_;
};

constexpr Name scan_format = "%d %2s", scan_text = " -12 abc\n", four = "----", blank = "------------";

bool has_scanned(const Trial& trial, unsigned first) {
  return trial.integer() == 2 && trial.holds(first, 0xfffffff4, 4) && trial.leaves(first + 1, "ab\0-"sv);
}

Name formatted_function(const Call& call, const Arguments& given, Trial& trial) {
  const auto input = given.symbolic(File::named_by(call.machine, call.library.stdin_place));
  if (given.is_format(0)) {
    if (trial.run({scan_format, four, four}, input, scan_text) && has_scanned(trial, 1)) return "scanf";
    if (trial.run({"%d,%s\n"sv, 42, four}) && trial.integer() == 8 && trial.prints("42,----\n"))
      return "printf";
  }
  if (given.is_format(1) && given.file(0)) {
    const auto file = given.symbolic(given.file(0));
    if (file)
      return trial.run({file->address(), scan_format, four, four}, file, scan_text) && has_scanned(trial, 2)
                 ? "fscanf"
                 : "";
    return trial.run({*given.number(0), "%d,%s\n"sv, 42, four}) && trial.integer() == 8 &&
                   trial.prints("42,----\n")
               ? "fprintf"
               : "";
  }
  if (given.is_format(1) && given.allows(0, Read)) {
    if (trial.run({scan_text, scan_format, four, four}) && has_scanned(trial, 2)) return "sscanf";
    if (trial.run({blank, "%d,%s"sv, 42, four}) && trial.integer() == 7 && trial.leaves(0, "42,----\0"sv))
      return "sprintf";
  }
  if (given.is_format(1) && given.number(0) == 1 && trial.run({1, "%d,%s\n"sv, 42, four}) &&
      trial.prints("42,----\n"))
    return "__printf_chk";
  if (given.is_format(2) && given.allows(0, Write) && trial.run({blank, 5, "%d,%s"sv, 42, "ab"sv}) &&
      trial.integer() == 5 && trial.leaves(0, "42,a\0-"sv))
    return "snprintf";
  return {};
}

/// A function without arguments is tried first, since stale registers can look like any.
Name reading_function(const Call& call, const Arguments& given, Trial& trial) {
  constexpr Name lines = "\341b\ncd", null = "\0\0\0\0\0\0\0\0"sv;
  const auto reads = [&](unsigned argument, auto... before) {
    const auto file = given.symbolic(given.file(argument));
    return file && trial.run({before..., file->address()}, file, lines);
  };
  const auto input = given.symbolic(File::named_by(call.machine, call.library.stdin_place));
  if (input && trial.run({blank}, input, lines)) {
    if (trial.integer() == 0341) return "getchar";
    if (trial.gives(trial.at(0)) && trial.leaves(0, "\341b\0-"sv)) return "gets";
  }
  if (reads(0) && trial.integer() == 0341) return "getc";
  if (reads(1, uint64_t{0x1e2}) && trial.integer() == 0xe2) return "ungetc";
  if (reads(2, blank, uint64_t{9}) && trial.gives(trial.at(0)) && trial.leaves(0, "\341b\n\0-"sv))
    return "fgets";
  if (reads(2, null, null) && trial.gives(3)) return "getline";
  if (reads(3, blank, uint64_t{2}, uint64_t{3}) && trial.gives(2) && trial.leaves(0, "\341b\ncd-"))
    return "fread";
  return reads(3, null, null, uint64_t{'c'}) && trial.gives(4) ? "getdelim" : "";
}

/// errno lies near the thread pointer, which on some architectures is set 0x7000 bytes into the storage.
bool locates_errno(const Call& call, Trial& trial) {
  const Value thread = call.machine.registers().get(call.machine.arch().thread_pointer);
  constexpr uint32_t reach = 0x8000, longest = 16;
  return thread.is_concrete() && !thread.is(0) && trial.run_briefly(longest) &&
         static_cast<uint32_t>(*trial.integer() - thread.number() + reach) < 2 * reach;
}

Name string_function(Trial& trial) {
  const Name name = function_of_string_and_byte(trial);
  return name.empty() ? function_of_two_strings(trial) : name;
}

} // namespace

Name recognise_indirect(const Call& call) {
  Trial trial(call);
  return string_function(trial);
}

bool has_symbolic_text(const Call& call) {
  return Arguments(call).is_symbolic_text(0) || Arguments(call).is_symbolic_text(1);
}

Name recognise_direct(const Call& call) {
  const Arguments given(call);
  Trial trial(call);
  Name name = formatted_function(call, given, trial);
  if (name.empty() && locates_errno(call, trial)) name = "__errno_location";
  if (name.empty() && given.is_symbolic_text(0)) {
    name = number_parser(trial, call.word_bits());
    if (name.empty() && trial.run({"probe"sv}) && trial.integer() == (call.is_musl() ? 0 : 6) &&
        trial.prints("probe\n"))
      name = "puts";
  }
  if (name.empty() && has_symbolic_text(call)) name = string_function(trial);
  return name.empty() ? reading_function(call, given, trial) : name;
}

std::optional<bool> starts_library(Machine& machine, uint64_t entry) {
  constexpr uint64_t entry_size = 160;
  if (machine.pc() - entry <= entry_size) return std::nullopt;
  const Value main = CallFrame(machine).argument(0);
  const bool takes_table = machine.arch().id == ArchId::PowerPc32 || machine.arch().id == ArchId::PowerPc64;
  return machine.pc() > entry && main.is_concrete() &&
         (takes_table || machine.memory().accessible(main.number(), 1, Execute) != 0);
}

void find_standard_files(Machine& machine, const Image& program, uint64_t bias, Library& library) {
  const unsigned word = machine.arch().word_bytes();
  library.kind = Library::Kind::Other;
  for (const Segment& segment : program.layout().segments) {
    if (!(segment.protection & Write)) continue;
    const uint64_t start = align_up(segment.address + bias, word),
                   end = segment.address + bias + segment.file_size;
    for (uint64_t address = start; address + word <= end; address += word) {
      const Value target = machine.in_byte_order(machine.memory().read(address, word));
      const auto file = target.is_concrete() && target.number() - start < end - start
                            ? File::at(machine, target.number())
                            : std::nullopt;
      // The files also point to each other.
      if (!file || File::at(machine, address - File::chain_word * word)) continue;
      library.kind = file->is_musl() ? Library::Kind::Musl : Library::Kind::Glibc;
      uint64_t& place = file->descriptor() == 0 ? library.stdin_place : library.stdout_place;
      if (file->descriptor() <= 1 && place == 0) place = file->is_musl() ? file->address() : address;
    }
  }
}

} // namespace clew::libc
