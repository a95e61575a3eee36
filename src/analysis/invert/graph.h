// Pictures of the buffers that a program's input passes through, and of the code between them.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace clew {

/// Each node has an edge to the next.
struct GraphNode {
  enum class Kind : bool { Buffer, Code };
  Kind kind;
  std::vector<std::string> lines; ///< printable, but in no format's syntax
};

std::string to_dot(std::span<const GraphNode> nodes);
std::string to_svg(std::span<const GraphNode> nodes);

} // namespace clew
