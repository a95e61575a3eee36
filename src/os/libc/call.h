// What summaries of C functions are written with.
#pragma once

#include "arch/windows.h"
#include "cpu/calling.h"
#include "os/guest_bytes.h"
#include "term/byte_set.h"

namespace clew {
struct Numbering;
}

namespace clew::libc {

/// Where the guest's C library keeps what summaries need; 0 for what was not found.
struct Library {
  enum class Kind : uint8_t {
    Glibc,
    Musl,
    Other,
    Absent, ///< the summary is part of a stand-in, so it takes numbers too, and sets errno itself
  };
  Kind kind = Kind::Glibc;
  /// Of a variable that points to the FILE, or of the FILE itself.
  uint64_t stdin_place = 0, stdout_place = 0;
  uint64_t grow_string = 0; ///< a pointer to `std::string::_M_mutate`
  /// Only known if the library is absent: where errno lies from the thread pointer, and what its numbers
  /// mean.
  int64_t errno_offset = 0;
  uint64_t errno_place = 0; ///< or where it lies, if the thread pointer is another library's
  const Numbering* errors = nullptr;
  bool imitates_musl = false;   ///< whether the absent library is musl
  bool imitates_msvcrt = false; ///< or the runtime that Windows had before the UCRT
  bool has_soft_floats = false; ///< whether the absent library takes floats as integers

  /// Whether text may count as written while the real library would still hold it in a buffer.
  bool may_write_early = false;
  /// On any path.
  mutable std::atomic<bool> uses_errno{false}, has_spelt_number{false};
};

class Call;

/// The function's result, or nothing to let the real function run.
using Result = std::optional<Value>;
inline constexpr std::nullopt_t declined = std::nullopt;

/// Thrown where an absent library would print the message and abort.
struct Abort {
  std::string message;
};
[[noreturn]] inline void abort_for_overflow() { throw Abort{"*** buffer overflow detected ***: terminated"}; }

/// A summary may fork, and then starts afresh. So it changes nothing until it has made every choice.
struct Summary {
  std::string_view name;
  Result (*run)(Call&);
};

/// A summary at the address of the function that it stands for.
struct Function {
  Function(const Summary& standing_in, uint64_t start) : summary(standing_in), address(start) {}
  const Summary& summary;
  uint64_t address; ///< the pc that every call passes
  /// What the real function gave for a test input, where libraries differ.
  mutable std::atomic<std::optional<int32_t>> habit;
};

/// One call, at the function's first instruction.
class Call : public CallFrame {
public:
  Call(Machine& running, const Library& found, const Function& called)
      : CallFrame(running), machine(running), library(found), function(called) {}

  Value int_argument(unsigned index) const { return resize(argument(index), 32); }
  /// Resolved, for the real function too.
  Value size_argument(unsigned index) const;
  /// Forks for a symbolic one.
  uint64_t pointer(unsigned index) const { return machine.concretize(argument(index)); }
  uint64_t load(uint64_t address, unsigned size) const {
    return machine.concretize(machine.load(word(address), size));
  }
  uint64_t load_word(uint64_t address) const { return load(address, word_bytes()); }

  bool has_library() const { return library.kind != Library::Kind::Absent; }
  bool is_musl() const { return library.kind == Library::Kind::Musl; }
  bool is_windows() const { return clew::is_windows(machine.arch()); }
  /// These three are for an absent library.
  bool imitates_musl() const { return library.imitates_musl; }
  uint64_t errno_address() const {
    if (library.errno_place != 0) return library.errno_place;
    return machine.concretize(machine.registers().get(machine.arch().thread_pointer) + library.errno_offset);
  }
  void set_errno(int number) const { machine.store(word(errno_address()), Value(number, 32)); }

  unsigned word_bits() const { return machine.arch().word_bits; }
  unsigned word_bytes() const { return machine.arch().word_bytes(); }
  Value word(uint64_t number) const { return machine.word(number); }
  uint64_t most(Value value) const { return machine.solver().bounds(machine.state().path, value).last; }
  Value flatten(Value value) const { return machine.solver().flatten(machine.state().path, value); }
  Value is_in(Value byte, const ByteSet& set) const { return machine.simplify(set.contains(byte)); }
  Value is_nul(Value byte) const { return machine.simplify(eq(byte, 0)); }

  /// The bytes at `address`, up to `limit` of them or to the first that is plainly `end`, which is
  /// included. Nothing if that is more than can be read, or than `longest`.
  std::optional<std::vector<Value>> bytes(uint64_t address, uint64_t limit, std::optional<uint8_t> end) const;
  std::optional<std::vector<Value>> string(uint64_t address, uint64_t limit = ~uint64_t{0}) const {
    return bytes(address, limit, 0);
  }
  /// The same for one who stops at a byte of `stops`, but first passes over those of `leading`.
  std::optional<std::vector<Value>> string_until(uint64_t address, const ByteSet& stops,
                                                 const ByteSet& leading = {}) const;
  /// Whether those bytes include a symbolic one. It is much faster than fetching them.
  bool has_terms(uint64_t address, uint64_t limit = ~uint64_t{0}, std::optional<uint8_t> end = 0) const;
  /// Nothing unless the whole string is concrete.
  std::optional<std::string> concrete_string(uint64_t address) const;
  /// Forks for each symbolic byte. Throws `MemoryFault`.
  std::string fixed_string(uint64_t address) const;
  std::u16string fixed_wide_string(uint64_t address) const;
  /// The `unit` bytes of each character, up to `limit` of them and without the NUL. Forks for each length.
  std::vector<Value> characters(uint64_t address, unsigned unit, uint64_t limit = ~uint64_t{0}) const;
  /// Whether the real function is there, and would find no symbolic byte in those.
  bool can_leave(uint64_t address, uint64_t limit = ~uint64_t{0}, std::optional<uint8_t> end = 0) const {
    return has_library() && !has_terms(address, limit, end);
  }

  /// The index of the first of `count` places at which `stops(index)` holds, or else `count`.
  template <class Stops>
  Value first_index(size_t count, Stops&& stops) const {
    std::vector<Value> conditions;
    while (conditions.size() < count && (conditions.empty() || !conditions.back().is(1)))
      conditions.push_back(stops(conditions.size()));
    Value index(count, 32);
    for (size_t i = conditions.size(); i-- > 0;) index = ite(conditions[i], Value(i, 32), index);
    return resize(flatten(index), word_bits());
  }
  Value length_of(std::span<const Value> string) const {
    return first_index(string.size(), [&](size_t i) { return is_nul(string[i]); });
  }
  /// Whether a member of `set` comes before the string's end.
  Value finds(std::span<const Value> string, const ByteSet& set) const;

  Machine& machine;
  const Library& library;
  const Function& function;
  /// The forms of printf and scanf that only Windows has here.
  struct {
    bool is_wide = false;     ///< the format, and the strings that it names unless it says otherwise
    bool takes_sizes = false; ///< one after each buffer, as `scanf_s` does
  } dialect;
  /// The most bytes that a summary looks at.
  size_t longest = 1 << 14;
  /// For a stand-in, which has nothing to leave longer ones to.
  void look_far() { longest = 1 << 26; }
  /// Where `bytes` last ran out of readable memory, having met only numbers.
  mutable std::optional<uint64_t> unreadable;
};

/// Calls the guest's `function`, which then returns to the summary. That must decline now.
void begin_detour(const Call& call, uint64_t function, const std::vector<Value>& arguments);
enum class Detour : uint8_t { None, Running, Over };
/// A summary that takes detours starts with this, which gives it back its arguments once one is over.
Detour come_back(const Call& call);

inline constexpr std::string_view nul{"\0", 1};
inline const ByteSet& whitespace() {
  static const ByteSet set(" \t\n\v\f\r");
  return set;
}
ByteSet digits_of(unsigned base);
/// The byte must be one of those digits.
Value digit_value(Value byte, unsigned base);
/// Whether one more digit takes `magnitude` past 64 bits.
inline Value next_overflows(Value magnitude, Value digit, unsigned base) {
  return ~ule(magnitude, ~uint64_t{0} / base) | ult(magnitude * base + resize(digit, 64), magnitude * base);
}

struct ParsedNumber {
  Value is_negative, magnitude{0, 64};
  Value overflows; ///< 64 bits
  Value end;       ///< the offset after the number, or 0 if there is none
};
/// What `strtol` finds in `text`. Nothing for a form that is left to the real function.
std::optional<ParsedNumber> parse_integer(Call& call, std::vector<Value> text, unsigned base);

/// The most that `count` can be, once longer ones have been forked off; nothing on that fork.
std::optional<size_t> short_enough(const Call& call, Value count);
/// What malloc's results are multiples of.
unsigned heap_alignment(const Arch& arch);

void report_float_flags(Machine& machine);
/// scanf leaves out numbers that overflow, which only errno can tell from the largest that fit.
void report_unspelt_overflow(const Call& call);

/// The function that `symbol` is a form of: "scanf" for "__isoc99_scanf", "__nldbl_scanf" or
/// "__scanfieee128".
std::string_view plain_name(std::string_view symbol);
/// `name`, and those forms of it.
std::vector<std::string> forms_of(std::string_view name);

std::span<const Summary> watching_summaries();
std::span<const Summary> string_summaries();
std::span<const Summary> token_summaries();
std::span<const Summary> memory_summaries();
std::span<const Summary> number_summaries();
std::span<const Summary> float_summaries();
std::span<const Summary> reading_summaries();
std::span<const Summary> scanning_summaries();
std::span<const Summary> printing_summaries();
std::span<const Summary> extraction_summaries();
std::vector<const Summary*> summaries_of(std::initializer_list<std::span<const Summary> (*)()> groups);

} // namespace clew::libc
