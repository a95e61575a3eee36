// Runs a block on what is known of its inputs, for recovering code without running the program.
#pragma once

#include "arch/arch.h"
#include "ir/block.h"
#include "memory/address_space.h"

#include <boost/container/flat_map.hpp>

namespace clew {

/// The numbers in registers, by slot, and in words of a made-up stack, by address.
using Constants = boost::container::flat_map<uint64_t, uint64_t>;
inline constexpr uint64_t made_up_stack = 0x6a5c'0000;

/// Keeps what `other` has too. Returns whether anything went.
bool keep_common(Constants& constants, const Constants& other);

struct BlockExit {
  ir::Jump jump;
  std::optional<uint64_t> target;
  Constants constants;
};

struct BlockEffects {
  std::vector<BlockExit> exits;
  std::vector<uint64_t> produced; ///< the numbers that it puts in registers and memory
  std::vector<uint64_t> read;     ///< the addresses that it loads from, or adds an unknown number to
};

/// Of writable memory, only pointers count as known. With a `guess`, that stands for all that is unknown, and
/// only the exit that is then taken is listed.
BlockEffects effects_of(const ir::Block& block, Constants constants, const AddressSpace& memory,
                        const Arch& arch, std::optional<uint64_t> guess = {});

} // namespace clew
