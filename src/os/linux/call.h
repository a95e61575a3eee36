#pragma once

#include "os/guest_bytes.h"
#include "os/linux/abi/abi.h"

#include <cerrno>

namespace clew {

/// One system call in progress. An access that faults ends it with EFAULT. Reading a number or a path
/// may fork, so handlers read all of them before they change anything.
class Call {
public:
  Call(Machine& running, const System& shared, const SystemCall& entry)
      : machine(running), system(shared), abi(*shared.abi), name(entry.name),
        shift_(entry.from_working_folder) {}

  /// The same call, with the arguments of one that is made through another, such as `socketcall`.
  Call& with(std::vector<Value> arguments) { return arguments_ = std::move(arguments), *this; }

  Value value(unsigned argument) const;
  uint64_t number(unsigned argument) const { return machine.concretize(value(argument)); }
  /// An argument of C's type `int`.
  int32_t integer(unsigned argument) const { return machine.concretize(resize(value(argument), 32)); }
  /// An argument of C's type `long`.
  int64_t signed_number(unsigned argument) const {
    return to_signed(number(argument), system.arch.word_bits);
  }
  /// A 64-bit argument, which takes two registers on a 32-bit machine.
  uint64_t wide_number(unsigned argument) const;
  /// An argument that holds the flags of `open`, as the host has them.
  int open_flags(unsigned argument) const {
    return static_cast<int>(abi.open_flags.flags_to_host(integer(argument) & ~abi.large_file));
  }
  /// The string that the argument points to, cut off after PATH_MAX bytes.
  std::string path(unsigned argument) const;

  uint64_t load(uint64_t address, unsigned size) const {
    return machine.concretize(machine.load(machine.word(address), size));
  }
  unsigned word() const { return system.arch.word_bytes(); }
  /// Whether this is the form of a call that has 64-bit offsets or times on a 32-bit machine.
  bool is_wide() const { return word() == 8 || name.ends_with("64") || name == "epoll_pwait2"; }
  State& state() const { return machine.state(); }
  ProcessInfo& edit_process() const { return state().process().components.edit<ProcessInfo>(); }
  const ProcessInfo& process() const { return *state().process().components.find<ProcessInfo>(); }

  /// Whether the dynamic loader made the call for itself.
  bool is_from_loader() const;

  /// Fails with `error` where Linux might not, and reports that.
  Result unsupported(std::string_view what, int error = ENOSYS) const;
  /// Ends the path, since no failure would be true to a real run.
  Result give_up(std::string_view what) const;

  Machine& machine;
  const System& system;
  const Abi& abi;
  std::string_view name;

private:
  unsigned shift_;
  std::vector<Value> arguments_;
};

/// Gives a thread what its system call returns, as the architecture has it.
void set_result(Registers& registers, const System& system, Value result);

/// A C structure, built field by field.
class Record {
public:
  Record& field(unsigned size, Value value) {
    numbers_.emplace_back(bytes_.size(), size);
    bytes_.append(resize(value, 8 * size));
    return *this;
  }
  Record& field(unsigned size, uint64_t number) { return field(size, Value(number, 64)); }
  Record& fields(unsigned size, std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers) field(size, number);
    return *this;
  }
  /// `text` in an array of `size` bytes.
  Record& text(size_t size, std::string_view text) {
    const size_t end = bytes_.size() + size;
    bytes_.append(GuestBytes(std::string(text)));
    return pad_to(end);
  }
  Record& pad_to(size_t size) {
    bytes_.resize(size);
    return *this;
  }
  size_t size() const { return bytes_.size(); }
  /// Returns 0, as most calls then do.
  Result store(const Call& call, uint64_t address) const { return store(call.machine, address); }
  Result store(Machine& machine, uint64_t address) const;
  Result store_unless_null(const Call& call, uint64_t address) const {
    return address == 0 ? 0 : store(call, address);
  }

private:
  GuestBytes bytes_;
  std::vector<std::pair<size_t, unsigned>> numbers_; ///< the offset and size of each, for its byte order
};

/// A handler that does nothing but return a number.
template <int64_t Number>
Result always(Call&) {
  return Number;
}

} // namespace clew
