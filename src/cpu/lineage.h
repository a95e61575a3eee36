#pragma once

#include "term/relocator.h"

namespace clew {

struct Junction;

/// The forks that a path has come through. Relatives share what they have in common, on one thread. A state
/// that has none from its start keeps none.
class Lineage {
public:
  enum class Kind : uint8_t {
    Origin,
    Split,    ///< the condition holds on the true side, and not on the other
    Offshoot, ///< the true side has ended on the condition, and the other goes on either way
  };

  Lineage() = default;
  Lineage(const Lineage& other);
  Lineage(Lineage&& other) noexcept : last_(std::exchange(other.last_, nullptr)), side_(other.side_) {}
  Lineage& operator=(Lineage other) noexcept {
    std::swap(last_, other.last_);
    side_ = other.side_;
    return *this;
  }
  ~Lineage() {
    if (last_) release();
  }

  /// Of a search's first state with that number.
  static Lineage origin(uint64_t number);
  /// Goes on by `side` of a new junction.
  void extend(Kind kind, Value condition, uint64_t instructions, bool side);
  void take_other_side() { side_ = !side_; }

  explicit operator bool() const { return last_ != nullptr; }
  const Junction* last() const { return last_; }
  bool side() const { return side_; }
  void relocate(Relocator& relocator);

private:
  void release();

  Junction* last_ = nullptr;
  bool side_ = false;
};

struct Junction {
  Lineage before;
  Value condition;
  uint64_t instructions; ///< that the path had run; an origin's number
  Lineage::Kind kind;
  uint32_t owners = 1;
};

inline Lineage::Lineage(const Lineage& other) : last_(other.last_), side_(other.side_) {
  if (last_) ++last_->owners;
}

} // namespace clew
