// A script's files. The machine has entered the state, and the first byte of a text is the most significant.
#pragma once

#include "os/linux/system.h"
#include "term/bit_vector.h"

namespace clew::script {

/// Makes standard input a file with those contents. Nothing may have been read.
void set_standard_input(Machine& machine, const BitVector& contents);
/// Without contents it is symbolic, of any length. Missing folders are made. Throws `UserError`.
void add_file(Machine& machine, const System& system, const std::string& path,
              const std::optional<BitVector>& contents);
/// Adds a symbolic file, unless the path is the system's own or its file has been deleted.
bool make_up_file(Machine& machine, const System& system, const std::string& path);
bool remove_file(Machine& machine, const System& system, const std::string& path);

/// These name a file that the script has made or the guest has written; nothing if there is none.
inline constexpr uint32_t standard_input_inode = 0;
std::optional<uint32_t> inode_at(State& state, const System& system, const std::string& path);
std::optional<uint32_t> inode_of(const State& state, int descriptor);
std::vector<int> open_descriptors(const State& state);

/// Gives a file that is made as it is read a size, which is limited to the file's bound. Nothing may have
/// been read.
void set_size(Machine& machine, uint32_t inode, Value size);
/// Input that is made as it is read has the length that the model gives it. With `pins`, so it stays.
BitVector contents_of(Machine& machine, uint32_t inode, bool pins);

} // namespace clew::script
