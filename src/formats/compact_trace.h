// Clew's own form of a trace. docs/formats.md has its layout.
#pragma once

#include "formats/streams.h"
#include "formats/trace.h"

namespace clew {

std::unique_ptr<TraceWriter> open_compact_trace(const CodeTable& code, const std::string& path);

/// Skips nothing.
bool is_compact_trace(InputStream& file);

/// Fills `code`, and hands the sequence to `take` part by part, for as long as that returns true. Throws
/// `UserError`.
void read_compact_trace(InputStream& file, CodeTable& code,
                        const std::function<bool(std::span<const uint32_t>)>& take);

} // namespace clew
