#include "analysis/invert/graph.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

/// DOT's labels know XML's entities too.
std::string as_text(std::string_view line, bool doubles_backslashes) {
  std::string text;
  for (const char byte : line) {
    if (std::string_view("<>&\"'").find(byte) != std::string_view::npos)
      text += fmt::format("&#{};", static_cast<int>(byte));
    else
      text.append(byte == '\\' && doubles_backslashes ? 2 : 1, byte);
  }
  return text;
}

} // namespace

std::string to_dot(std::span<const GraphNode> nodes) {
  std::string dot = "digraph stages {\n  node [fontname=monospace];\n";
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::string label;
    for (const std::string& line : nodes[i].lines) label += as_text(line, true) + "\\n";
    dot += fmt::format("  n{} [shape={}, label=\"{}\"];\n", i,
                       nodes[i].kind == GraphNode::Kind::Buffer ? "box" : "ellipse", label);
    if (i != 0) dot += fmt::format("  n{} -> n{};\n", i - 1, i);
  }
  return dot + "}\n";
}

std::string to_svg(std::span<const GraphNode> nodes) {
  constexpr size_t letter_width = 8, line_height = 18, margin = 16, edge_length = 28;
  size_t width = 0;
  for (const GraphNode& node : nodes)
    for (const std::string& line : node.lines) width = std::max(width, letter_width * line.size());
  width += 2 * margin;
  const size_t middle = margin + width / 2;
  std::string body;
  size_t top = margin;
  for (const GraphNode& node : nodes) {
    if (top != margin) {
      body +=
          fmt::format("<path d=\"M{} {}v{}l-4 -8h8l-4 8\" stroke=\"black\"/>\n", middle, top, edge_length);
      top += edge_length;
    }
    const bool is_buffer = node.kind == GraphNode::Kind::Buffer;
    const size_t height = line_height * node.lines.size() + margin;
    body += fmt::format(
        "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"{}\" fill=\"{}\" stroke=\"black\"/>\n",
        margin, top, width, height, is_buffer ? 0 : margin, is_buffer ? "#e8f0fe" : "#fef7e0");
    for (size_t i = 0; i < node.lines.size(); ++i)
      body += fmt::format("<text x=\"{}\" y=\"{}\">{}</text>\n", middle, top + line_height * (i + 1) + 3,
                          as_text(node.lines[i], false));
    top += height;
  }
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{}\" height=\"{}\" font-family=\"monospace\" "
      "font-size=\"13\" text-anchor=\"middle\">\n{}</svg>\n",
      width + 2 * margin, top + margin, body);
}

} // namespace clew
