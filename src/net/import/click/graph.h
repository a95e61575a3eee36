// A Click configuration with its compound elements, groups and parameters expanded.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace clew::net::click {

struct Endpoint {
  size_t element;
  unsigned port;
  bool operator==(const Endpoint&) const = default;
  bool operator<(const Endpoint& other) const {
    return std::pair(element, port) < std::pair(other.element, other.port);
  }
};

struct Element {
  std::string name; ///< "outer/inner" inside a compound element; "Kind@3" if it was given none.
  std::string kind;
  std::vector<std::string> arguments;
  std::string file;
  uint32_t line;
  unsigned inputs = 0;
  std::multimap<unsigned, Endpoint> outputs;
};

/// `is_kind` tells a class from an element that is declared further down. Throws `UserError`.
std::vector<Element> read_graph(const std::string& path, std::string text,
                                const std::function<bool(std::string_view)>& is_kind);

} // namespace clew::net::click
