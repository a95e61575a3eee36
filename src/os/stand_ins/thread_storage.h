#pragma once

#include "cpu/machine.h"
#include "loader/linking.h"

namespace clew::stand_in {

/// The block that a thread pointer leads to: the stand-ins' own words, the program's thread-local variables,
/// and what compiled code expects beside them, such as the stack guard.
class ThreadStorage {
public:
  /// The stand-ins' own, eight bytes each. A `pthread_t` is the address of the first.
  enum Word : uint8_t { error, thread_id, start_routine, argument, result, first_key };
  static constexpr unsigned key_count = 64;

  /// Throws `UserError` if the program asks for an absurd amount.
  ThreadStorage(const Arch& arch, const DynamicLinking& linking);

  /// These are from the thread pointer.
  int64_t own_offset(unsigned word) const { return 8 * int64_t{word} - pointer_; }
  int64_t variables_offset() const { return variables_ - pointer_; }
  /// What the offsets that `__tls_get_addr` takes fall short by.
  uint64_t module_bias() const { return module_bias_; }

  uint64_t size() const { return size_; }
  uint64_t alignment() const { return alignment_; }
  /// Fills a block of zeros from the program, which lies at `bias`, and returns its thread pointer.
  uint64_t fill(Machine& machine, uint64_t block, uint64_t bias, Value guard) const;

private:
  DynamicLinking::Array data_;
  uint64_t alignment_, size_ = 0, module_bias_ = 0;
  /// These are from the block's start.
  int64_t variables_ = 0, pointer_ = 0;
  std::optional<int64_t> guard_;
};

} // namespace clew::stand_in
