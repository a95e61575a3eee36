#pragma once

#include "lift/translator.h"

namespace clew::lift {

/// A block, and what decides whether another request would give the same.
struct Lifted {
  enum class End : uint8_t {
    Natural,
    Limit,  ///< the request's limit
    NoCode, ///< the next instruction runs past the bytes that were given
  };
  ir::Block block;
  End end = End::Natural;
  uint16_t last_start = 0; ///< of the last instruction, in bytes

  bool answers(const LiftRequest& request) const;
};

/// Lifts blocks, for one thread at a time.
class Lifter {
public:
  explicit Lifter(const Arch& arch);
  ~Lifter();
  Lifted lift(const LiftRequest& request);

private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew::lift
