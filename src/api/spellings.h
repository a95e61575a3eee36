// How the command line spells inputs, numbers and shapes. These throw `UserError`.
#pragma once

#include "analysis/solve/solve.h"

namespace clew {

/// "@sym:N" is symbolic, and anything else is itself.
Input parse_input(std::string_view text);
/// "NAME=VALUE", where the value may be "@sym:N".
NamedInput parse_variable(std::string_view text);
/// "PATH:N"
NamedInput parse_symbolic_file(std::string_view text);
/// "HOST" or "HOST:GUEST"
Mount parse_mount(std::string_view text);
/// The N of an input, in bytes.
size_t parse_bound(std::string_view text);
/// Bytes, with K, M, G or T for powers of 1024.
uint64_t parse_size(std::string_view text);

/// In hex, with or without 0x.
uint64_t parse_address(std::string_view text);
/// "ADDRESS+SIZE", "FIRST-LAST", or the address of one word.
AddressRange parse_range(std::string_view text);
/// "PLACE+N"
MemoryInput parse_region(std::string_view text);
/// See docs/starting.md.
Parameter parse_parameter(std::string_view text);
/// "PLACE=VALUE", where the value is a number as a parameter has it.
SkippedFunction parse_return(std::string_view text);
/// "[!][TYPE:]NUMBER"
ReturnGoal parse_return_goal(std::string_view text);
/// "PLACE:EXPR". The expression is checked once the architecture is known.
ConditionGoal parse_condition_goal(std::string_view text);
/// "PLACE=TEXT", with the escapes of `parse_text`.
TargetGoal parse_target(std::string_view text);
/// "PLACE=FILE". Every byte of the file counts.
TargetGoal read_target(std::string_view text);

/// Text with the escapes \n, \r, \t, \0, \xHH, and a backslash before punctuation.
std::string parse_text(std::string_view text);
/// Classes, ranges and characters, as in "hex", "a-z0-9_" or "alnum,{}".
std::bitset<256> parse_alphabet(std::string_view text);

} // namespace clew
