// What each byte of a run comes from.
#pragma once

#include "analysis/stability/stability.h"
#include "memory/page.h"
#include "term/value.h"

#include <map>
#include <unordered_map>

namespace clew::tracing {

/// Where a value that can differ between runs comes from.
struct Origin {
  Cause::Kind kind = Cause::Kind::State;
  std::string name;
  /// Whether it may yet take values that no sampled run has shown. Only then is it symbolic.
  bool is_open = true;
  std::string reset; ///< what `--reset` takes for it, if anything
  uint64_t site = 0; ///< the instruction that wrote or got it; 0 if that is not known
};

/// A number for a set of origins; 0 is the empty one.
using OriginSet = uint32_t;

class Origins {
public:
  /// Those of one kind, name and openness are one. A site replaces the known one.
  OriginSet only(const Origin& origin);
  OriginSet join(OriginSet a, OriginSet b);
  /// The members that are not open.
  OriginSet closed(OriginSet set);
  /// The members that are open, as if they were not.
  OriginSet settled(OriginSet set);
  OriginSet without(OriginSet set, Cause::Kind kind);
  bool is_open(OriginSet set) const { return sets_[set].is_open; }
  std::vector<const Origin*> members(OriginSet set) const;

private:
  struct Set {
    std::vector<uint32_t> members;
    bool is_open = false;
    uint8_t kinds = 0;
    std::optional<OriginSet> closed, settled;
  };
  OriginSet set_of(std::vector<uint32_t> members);

  std::vector<Origin> origins_;
  std::map<std::tuple<Cause::Kind, std::string, bool>, uint32_t> numbers_;
  std::vector<Set> sets_{1};
  std::map<std::vector<uint32_t>, OriginSet> set_numbers_{{{}, 0}};
  std::unordered_map<uint64_t, OriginSet> joins_;
};

/// A value that is not the same in every run.
struct Taint {
  /// What is only worked out when the program loads it.
  enum class Mark : uint8_t { None, UnwrittenStack, SettledState, RisingState, ChangingState };

  OriginSet origins = 0;
  uint32_t region = 0; ///< that it points into, if it is a pointer; its origins are then those of its offset
  Value term;          ///< symbolic once it has been needed, if an origin is open
  uint8_t width = 0;   ///< 0 if it stands for any number of unrelated values, and so has no term
  Mark mark = Mark::None;
};

/// A taint's number and one of its bytes. 0 is a byte that is always the same.
using Cell = uint32_t;
using Cells = std::array<Cell, 8>;
inline bool is_clean(const Cells& cells) {
  return (cells[0] | cells[1] | cells[2] | cells[3] | cells[4] | cells[5] | cells[6] | cells[7]) == 0;
}
inline Cells cells_of(uint32_t taint, unsigned width) {
  Cells cells{};
  for (unsigned byte = 0; taint != 0 && 8 * byte < width; ++byte) cells[byte] = taint << 3 | byte;
  return cells;
}

class ShadowMemory {
public:
  Cells read(uint64_t address, unsigned size);
  void write(uint64_t address, unsigned size, const Cells& cells);
  void fill(uint64_t address, uint64_t size, Cell cell);
  /// The two may overlap.
  void copy(uint64_t to, uint64_t from, uint64_t size);

private:
  /// Until it is written in part, one cell stands for all of it.
  struct Page {
    Cell all = 0;
    std::vector<Cell> cells;
  };
  Page& page_at(uint64_t address) {
    auto& [known, page] = recent_[(address >> page_bits) % recent_.size()];
    if (!page || known != page_of(address)) page = &pages_[known = page_of(address)];
    return *page;
  }
  Cell* own_cells(uint64_t address);

  std::unordered_map<uint64_t, Page> pages_;
  std::array<std::pair<uint64_t, Page*>, 256> recent_{};
};

} // namespace clew::tracing
