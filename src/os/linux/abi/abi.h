// How Linux differs from one architecture to the next: data, one file for each family. The rest of the
// kernel works with the host's constants, and translates where a value enters or leaves the guest.
#pragma once

#include "os/linux/system.h"

namespace clew {

/// The constants of one kind that the guest numbers differently. Any other has the same number on both sides.
struct Numbering {
  struct Pair {
    uint32_t host, guest;
  };
  static constexpr int unknown = -1;

  int to_guest(int host) const;
  /// `unknown` if the host would take the number for something else.
  int to_host(int guest) const;
  /// The same for sets of bits.
  uint32_t flags_to_guest(uint32_t host) const;
  uint32_t flags_to_host(uint32_t guest) const;

  std::vector<Pair> pairs;
};

/// One member of a `struct stat`. Each of the times is two numbers of `size` bytes.
struct StatusField {
  enum Name : uint8_t {
    Pad,
    Device,
    Serial,
    Mode,
    Links,
    User,
    Group,
    Special,
    Size,
    BlockSize,
    Blocks,
    Times
  };
  Name name;
  uint8_t size;
};
using StatusLayout = std::vector<StatusField>;

/// What the kernel puts on the stack for a signal's handler. Offsets are from the handler's stack pointer.
struct SignalFrame {
  struct Saved {
    Slot slot;
    unsigned offset;
  };
  /// Adds `count` consecutive slots, which lie `step` bytes apart.
  SignalFrame& save(Slot first, unsigned count, unsigned offset, unsigned step);

  unsigned size = 0;
  std::optional<unsigned> info, context;
  unsigned pc = 0, mask = 0;
  std::optional<unsigned> fault_address;
  std::optional<unsigned> status;           ///< the word that holds the flags
  std::optional<unsigned> register_pointer; ///< points to the first saved register
  bool has_back_chain = false;              ///< whether it starts with the interrupted stack pointer
  unsigned popped = 0;                      ///< how far the stack pointer has risen at `sigreturn`
  /// What the handler returns to if it names nothing else.
  std::vector<uint32_t> trampoline;
  std::vector<Saved> registers;
};

/// Offsets in a `struct sigaction`.
struct ActionLayout {
  unsigned handler, flags, flags_size;
  std::optional<unsigned> restorer;
  unsigned mask;
};

/// A call instruction: the `size` bytes that lie `distance` before the return address match `bits`.
struct CallPattern {
  uint8_t distance, size;
  uint32_t mask, bits;
};

/// Instructions that the kernel maps at a fixed address.
struct FixedCode {
  uint64_t address;
  std::vector<uint32_t> words;
};

struct Abi {
  /// A call has the number after the one before it, unless it states its own, as in "224:gettid".
  std::vector<std::string_view> call_names;
  uint32_t first_call = 0;   ///< is added to each of those numbers
  std::string_view machine;  ///< for `uname`
  std::string_view platform; ///< for AT_PLATFORM, or empty
  MemoryLayout layout;
  std::vector<std::pair<uint64_t, uint64_t>> auxiliary; ///< further entries of the auxiliary vector
  std::vector<FixedCode> helpers;
  std::vector<CallPattern> call_patterns;

  Numbering errors, signals, signal_codes, mask_changes, action_flags, open_flags, map_flags, file_commands,
      requests, limits, socket_types, socket_levels, socket_options;
  uint32_t large_file = 0100000;    ///< O_LARGEFILE, which the host defines as 0
  uint64_t no_limit = ~uint64_t{0}; ///< RLIM_INFINITY in the old calls
  StatusLayout status, status64;
  std::vector<uint32_t> terminal_modes = {0x500, 0x5, 0xbf, 0x8a3b}; ///< what a `termios` starts with
  unsigned terminal_size = 36;
  unsigned poll_event_size = 16; ///< of an `epoll_event`, which ends with its eight bytes of data

  /// The places of `clone`'s arguments. The parent's copy of the id is always the third.
  struct {
    uint8_t flags = 0, stack = 1, thread_pointer = 3, child_id = 4;
  } clone;
  bool maps_from_memory = false;    ///< whether `mmap` takes the address of its arguments
  bool returns_pipe = false;        ///< whether `pipe` gives both descriptors as its result
  bool swaps_signal_fields = false; ///< whether `si_code` precedes `si_errno`, and `ss_size` `ss_flags`
  bool rounds_faults = false;       ///< whether a fault tells only its page
  int signal_count = 64;
  ActionLayout action;
  SignalFrame frame;
  std::optional<SignalFrame> plain_frame; ///< for a handler without SA_SIGINFO, if that differs
  std::vector<std::pair<Slot, uint64_t>> handler_values; ///< what a handler starts with
};

std::unique_ptr<const Abi> describe_abi(const Arch& arch);
std::vector<std::pair<uint32_t, std::string_view>> numbered_calls(const Abi& abi);

} // namespace clew
