#pragma once

#include "ir/expr.h"

namespace clew::lift {

inline constexpr uint32_t ieee_polynomial = 0xedb88320, castagnoli_polynomial = 0x82f63b78;

/// Takes the bits of `data` into a CRC of 32 bits, the lowest first.
inline ir::Expr crc32_step(ir::Expr crc, ir::Expr data, uint32_t polynomial) {
  for (unsigned bit = 0; bit < data.width; ++bit)
    crc = crc >> 1 ^ ((crc.bit(0) ^ data.bit(bit)).sign_extend(32) & polynomial);
  return crc;
}

} // namespace clew::lift
