#pragma once

namespace clew {

/// If an observer of the machine is one of these, a fault in a forked copy of the program ends the path, as
/// one in its first process does.
struct ChildCrashSeeker {};

} // namespace clew
