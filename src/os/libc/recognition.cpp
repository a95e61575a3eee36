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
      replace_contents(probe_.state(), input->descriptor(), std::string(contents));
      probe_.state().memory().write(input->address() + File::read_next * call_.word_bytes(),
                                    input->get(File::read_end));
    }
    result_ = probe_.call(call_.function.address,
                          {values_[0], values_[1], values_[2], values_[3], values_[4], values_[5]});
    is_spoilt_ = !result_ || input;
    return result_.has_value();
  }

  uint64_t at(unsigned argument) const { return values_[argument]; }
  bool gives(uint64_t number) const { return result_ == (number & low_mask(call_.word_bits())); }
  std::optional<int32_t> integer() const { return result_; }
  bool leaves(unsigned argument, std::string_view bytes) const {
    return result_ && probe_.bytes(at(argument), bytes.size()) == bytes;
  }
  bool points(unsigned argument, uint64_t address) const {
    return probe_.holds(at(argument), address, call_.word_bytes());
  }
  bool has_high_word(uint64_t number) {
    return probe_.state().thread().registers.get(call_.machine.arch().calls.second_result).is(number);
  }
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
  if (!trial.run({" \t-123z"sv, room, 10}) || trial.integer() != -123) return {};
  const bool sets_end = trial.points(1, trial.at(0) + 6);
  if (!trial.run({"9223372036854775809"sv, room, 10})) return {};
  const bool is_long_long =
      word_bits == 32 && (trial.gives(1) || (trial.gives(-1) && trial.has_high_word(0x7fffffff)));
  const bool is_signed = is_long_long ? !trial.gives(1) : trial.gives(low_mask(word_bits - 1));
  if (!sets_end) return is_long_long ? "atoll" : "atol";
  if (!trial.run({"0x1fz"sv, room, 0}) || !trial.gives(31) || !trial.run({"+zZ"sv, room, 36}) ||
      !trial.gives(36 * 36 - 1))
    return {};
  if (trial.run({"0b1"sv, room, 0}) && trial.gives(1))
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
  return trial.integer() == 2 && trial.leaves(first, "\xf4\xff\xff\xff") &&
         trial.leaves(first + 1, "ab\0-"sv);
}

Name formatted_function(const Call& call, const Arguments& given, Trial& trial) {
  const auto input = given.symbolic(File::named_by(call.machine, call.library.stdin_variable));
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
  const auto input = given.symbolic(File::named_by(call.machine, call.library.stdin_variable));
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

bool is_tiny(const Call& call) {
  constexpr uint8_t return_opcode = 0xc3;
  const auto code = call.bytes(call.function.address, 32, return_opcode);
  return code && code->back().is(return_opcode);
}

/// errno lies just below the thread pointer.
bool locates_errno(const Call& call, Trial& trial) {
  const Value thread = call.machine.registers().get(call.machine.arch().thread_pointer);
  return thread.is_concrete() && trial.run({}) &&
         static_cast<uint32_t>(thread.number() - *trial.integer() - 1) < page_size;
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

Name recognise_direct(const Call& call) {
  const Arguments given(call);
  Trial trial(call);
  Name name = formatted_function(call, given, trial);
  if (name.empty() && is_tiny(call) && locates_errno(call, trial)) name = "__errno_location";
  if (name.empty() && given.is_symbolic_text(0)) {
    name = number_parser(trial, call.word_bits());
    if (name.empty() && trial.run({"probe"sv}) && trial.integer() == 6 && trial.prints("probe\n"))
      name = "puts";
  }
  if (name.empty() && (given.is_symbolic_text(0) || given.is_symbolic_text(1))) name = string_function(trial);
  return name.empty() ? reading_function(call, given, trial) : name;
}

void find_standard_files(Machine& machine, const Image& program, uint64_t bias, Library& library) {
  const unsigned word = machine.arch().word_bytes(), chain_offset = (File::descriptor_word - 1) * word;
  for (const Segment& segment : program.layout().segments) {
    if (!(segment.protection & Write)) continue;
    const uint64_t start = align_up(segment.address + bias, word),
                   end = segment.address + bias + segment.file_size;
    for (uint64_t address = start; address + word <= end; address += word) {
      const Value target = machine.memory().read(address, word);
      const auto file = target.is_concrete() && target.number() - start < end - start
                            ? File::at(machine, target.number())
                            : std::nullopt;
      // The files also point to each other.
      if (!file || File::at(machine, address - chain_offset)) continue;
      uint64_t& variable = file->descriptor() == 0 ? library.stdin_variable : library.stdout_variable;
      if (file->descriptor() <= 1 && variable == 0) variable = address;
    }
  }
}

} // namespace clew::libc
