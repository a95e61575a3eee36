#pragma once

#include "search/store/depot.h"

#include <map>
#include <set>

namespace clew {

/// Who has each open route of one search.
class Stock {
public:
  using Holder = uint16_t;
  /// The workers of a cluster have the numbers from `first_remote` on.
  static constexpr Holder closed = 0, disk = 1, local = 2, first_remote = 3;

  struct Entry {
    uint64_t offset = 0, bytes = 0; ///< of its record
    uint32_t size = 0, open = 0, stored = 0;
    std::vector<Holder> holders; ///< empty while all are stored, as most bundles of a large search are

    Holder holder(size_t index) const { return holders.empty() ? disk : holders[index]; }
  };

  /// Both throw `UserError` for what cannot be.
  void add(uint64_t id, size_t size, uint64_t offset, uint64_t bytes, Holder holder);
  void move(uint64_t ticket, Holder to);
  /// Up to `most` stored routes, oldest first. The bundles lack their `routes`.
  std::vector<Bundle> lend(size_t most, Holder to);
  void take_back(Holder from);
  void close_all() { *this = {}; }

  std::map<uint64_t, Entry>& entries() { return entries_; }
  uint64_t stored() const { return stored_; }
  uint64_t open() const { return open_; }
  uint64_t held_locally() const { return local_; }
  /// Of the records that have an open route.
  uint64_t bytes() const { return bytes_; }

private:
  void count(uint64_t id, Entry& entry, Holder holder, int64_t change);

  std::map<uint64_t, Entry> entries_;
  std::set<uint64_t> with_stored_;
  uint64_t open_ = 0, stored_ = 0, local_ = 0, bytes_ = 0;
};

} // namespace clew
