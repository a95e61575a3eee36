// The results of `trace`, `stability` and `compare_traces`, for programs and for people.
#pragma once

#include "analysis/stability/stability.h"
#include "analysis/trace/trace.h"

namespace clew {

std::string to_json(const TraceResult& trace);
std::string to_text(const TraceResult& trace);

std::string to_json(const Stability& stability);
std::string to_text(const Stability& stability);
/// One page that needs no other file.
std::string to_html(const Stability& stability, const std::string& title);

std::string_view status_name(Stability::Status status);

} // namespace clew
