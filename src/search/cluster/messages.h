// What a cluster's workers and its coordinator tell each other. A worker asks, and waits for the answer.
#pragma once

#include "search/store/depot.h"
#include "search/store/packing.h"

#include <span>

namespace clew {

/// The first number of a request.
enum class Request : uint8_t {
  Join,     ///< with its release; the answer has the command
  File,     ///< of the sandbox
  Open,     ///< a search by its name; the answer has an `Opening` and notes
  Exchange, ///< an `Update`, for a `Reply`, the number of busy workers, and notes
  Fail,     ///< with a message; it has no answer
  Full,     ///< it has stopped at its memory limit; nor has this
  Count,
};

inline Packer request(Request kind) { return Packer().number(static_cast<uint64_t>(kind)); }

void pack_notes(Packer& into, std::span<const Note> notes);
Notes unpack_notes(Unpacker& from);
void pack_update(Packer& into, const Update& update);
Update unpack_update(Unpacker& from);
void pack_reply(Packer& into, const Reply& reply);
Reply unpack_reply(Unpacker& from);

} // namespace clew
