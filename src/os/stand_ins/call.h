// What stand-ins are written with.
//
// A stand-in starts afresh after each fork, and also after each system call or call of the program's code,
// since those run on the guest's own processor. What they gave is kept in a journal and handed out again in
// the same order. So a stand-in changes nothing before its last such step, except inside `once`.
#pragma once

#include "os/input/inputs.h"
#include "os/stand_ins/runtime.h"

#include <cerrno>

namespace clew::stand_in {

/// A stand-in or routine that has begun.
struct Frame {
  enum class Origin : uint8_t { Program, Perform, Detour };
  std::string name;
  Origin origin = Origin::Program;
  uint64_t resume = 0; ///< the hooked pc at which it runs
  uint64_t stack_pointer = 0;
  std::vector<Value> notes; ///< its own to keep; a routine's arguments at first
  std::vector<Value> journal;
  bool has_failed = false; ///< whether a detour gave anything but 0
  /// While the kernel or the program's code runs for it: its registers, and the stack pointer at the return.
  std::optional<Registers> saved;
  uint64_t inner_stack_pointer = 0;
  uint8_t inner_arguments = 0; ///< the bytes of them that the program's function may take off the stack
  bool is_arranged = false; ///< whether that function is part of another, and may leave any register changed
  auto fields() {
    return std::tie(name, origin, resume, stack_pointer, notes, journal, has_failed, saved,
                    inner_stack_pointer, inner_arguments, is_arranged);
  }
};

/// The thread's component. The innermost is last.
struct Frames {
  std::vector<Frame> list;
  auto fields() { return std::tie(list); }
};

class Call : public libc::Call {
public:
  Call(Machine& running, const Runtime& shared, std::string_view called);

  /// What hooks do: starts a stand-in, runs the innermost, and takes it up again after a call that it made.
  static void enter(Machine& machine, std::string_view name, uint64_t resume);
  static void run(Machine& machine, const Runtime& runtime);
  static void come_back(Machine& machine, bool from_kernel);

  /// A number of any size, or a value.
  struct Word {
    template <std::integral Number>
    Word(Number number) : value(static_cast<uint64_t>(number), 64) {}
    Word(Value given) : value(given) {}
    Value value;
  };
  using Words = std::vector<Word>;

  /// Gives a negated errno, as the guest numbers it, for a failure.
  Value system_call(std::string_view call, const Words& arguments);
  Value system_call(uint64_t number, const Words& arguments, uint64_t instruction);
  /// The same, but a failure sets errno and gives -1.
  Value checked_call(std::string_view call, const Words& arguments) {
    return checked(system_call(call, arguments));
  }
  Value checked(Value result) const;
  bool is_failure(Value result) const { return machine.branch(ult(word(-4096), result)); }
  /// `arrange` may set registers for the call, such as a lower stack pointer.
  Value call_program(uint64_t address, const Words& arguments,
                     const std::function<void(Registers&)>& arrange = {});
  /// Runs a routine, whose steps stay out of this journal.
  Value perform(std::string_view routine, const Words& arguments);
  /// Runs a routine that removes the need for itself, and starts afresh.
  [[noreturn]] void detour(std::string_view routine, const Words& arguments);
  /// `change` may fork before it changes anything.
  template <class Change>
  Value once(Change&& change) {
    if (const std::optional<Value> known = recall()) return *known;
    if constexpr (std::is_void_v<decltype(change())>)
      return change(), record({});
    else
      return record(Word(change()).value);
  }
  /// Empties the journal, once memory or the notes say how far a loop has come.
  void forget();
  /// A fork ends the reference's life.
  Frame& frame() const { return machine.state().thread().components.edit<Frames>().list.back(); }
  uint64_t note(size_t index) const { return machine.concretize(Value(frame().notes[index])); }
  /// Goes on where the pc is, without returning.
  [[noreturn]] static void leave();
  [[noreturn]] void give_up(std::string_view what) const;

  /// These fork for a symbolic one.
  int32_t integer(unsigned index) const { return machine.concretize(int_argument(index)); }
  /// A file offset of 64 bits at `index`, which moves past it; and one that must fit a word.
  Value offset_argument(unsigned& index) const;
  Value narrow_offset(unsigned& index) const;
  Value offset_result(Value offset) const { return has_wide_offsets() ? resize_signed(offset, 64) : offset; }
  /// The string, without its NUL. Forks for each length.
  std::vector<Value> text(uint64_t address, uint64_t limit = ~uint64_t{0}) const {
    return characters(address, 1, limit);
  }
  /// The same, but the length stays symbolic where it can.
  Chunk loose_text(uint64_t address, uint64_t limit = ~uint64_t{0}) const;
  /// Runs the summary of that name. `size` is an argument to make concrete if it needs that.
  Value summarise(std::string_view summary, std::optional<unsigned> size = {});
  /// Ends the path as the reason for a summary's refusal demands.
  [[noreturn]] void refuse() const;

  void store(uint64_t address, Value value) const { machine.store(word(address), value); }
  void store_word(uint64_t address, Word value) const { store(address, resize(value.value, word_bits())); }
  void store_int(uint64_t address, Word value) const { store(address, resize(value.value, 32)); }
  /// With a NUL after it. Returns the address.
  Value store_text(uint64_t address, std::string_view text) const;
  void copy(uint64_t to, uint64_t from, uint64_t size) const;
  void fill(uint64_t address, uint64_t size, Value byte = Value(0, 8)) const;
  /// Room on the stack for what the kernel reads or writes. There are two, since a fresh start fills them
  /// anew.
  uint64_t scratch(unsigned index) const;
  static constexpr unsigned scratch_size = 256;
  /// Leaves addresses below `top`, as real code does, but only in a concrete run. So an answer that counts on
  /// what an uninitialised variable holds does not pass its replay.
  void litter_stack(uint64_t top, size_t size) const;
  /// Memory that lasts, the same each time for one name. `make` fills it at first.
  uint64_t lasting(std::string_view key, uint64_t size, const std::function<void(uint64_t)>& make = {}) const;
  /// What a real library keeps in its variables.
  template <Component T>
  T& statics() const {
    check_own_memory();
    return machine.state().process().components.edit<T>();
  }
  /// The address of one of the thread's own words.
  uint64_t own(unsigned index) const { return errno_address() + 8 * index; }

  /// Sets errno, which is given as the host numbers it.
  Value fail(int error, int64_t result = -1) const {
    return set_errno(runtime.abi.errors.to_guest(error)), word(result);
  }
  /// For a result of type `unsigned`.
  Value unsigned_int(Value result) const;

  const Runtime& runtime;
  const std::string_view name;

private:
  bool has_wide_offsets() const { return name.ends_with("64") || imitates_musl(); }
  void check_own_memory() const;
  std::optional<Value> recall();
  Value record(Value value);
  std::vector<Value> to_words(const Words& given) const;
  [[noreturn]] void push(Frame::Origin origin, std::string_view routine, const Words& arguments) const;

  size_t recalled_ = 0;
};

inline Value int_of(int64_t number) { return {static_cast<uint64_t>(number), 32}; }

/// For a function that has nothing to do.
template <int Number>
Value gives(Call& call) {
  return call.word(Number);
}

} // namespace clew::stand_in
