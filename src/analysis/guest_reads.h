// A checkpoint's paths hold only for the libraries and files that the guest has read on them.
#pragma once

#include <string>

namespace clew {

class Journal;
class Sandbox;

/// Has a checkpoint keep the checksums of those that it lacks. Throws `UserError`.
void remember_reads(Journal& journal, const Sandbox& sandbox);

/// The path of one that is no longer as it was; empty if there is none.
std::string first_changed_read(const Journal& journal);

} // namespace clew
