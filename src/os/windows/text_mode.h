// The C runtime's text mode, in which CR LF reads as LF and Ctrl-Z ends a file.
//
// A symbolic file that is first read in text mode is made as that reader gets it, without Ctrl-Z, and is
// turned back in the answer. So translation costs no fork. Any other bytes are translated as they are read.
#pragma once

#include "cpu/machine.h"

namespace clew::windows {

/// With the flags of `_open`.
enum class Mode : uint32_t {
  Text = 0x4000,
  Binary = 0x8000,
  Wide = 0x10000,
  Utf16 = 0x20000,
  Utf8 = 0x40000
};

Mode mode_of(const State& state, int descriptor);
void set_mode(State& state, int descriptor, Mode mode);

/// Comes before each read in the descriptor's mode, or else a `raw` one. Returns whether what the kernel
/// gives needs no translation.
bool prepare_read(Machine& machine, int descriptor, bool raw = false);
/// How many bytes of the file the last `count` that were read took up.
Value size_in_file(Machine& machine, int descriptor, Value count);

} // namespace clew::windows
