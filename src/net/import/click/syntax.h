// A Click configuration as it is written.
#pragma once

#include "net/import/click/graph.h"

#include <memory>

namespace clew::net::click {

struct Scope;

/// The first of `overloads` that fits, or else `extends`. With neither, the built-in class `name`.
struct Class {
  std::string name;
  std::vector<std::shared_ptr<Scope>> overloads;
  std::shared_ptr<Class> extends;
};

struct Declaration {
  std::string name;
  std::shared_ptr<Class> kind;
  std::string configuration, file;
  uint32_t line = 0;
};

/// The file, or the body of a compound element.
struct Scope {
  static constexpr size_t input = 0, output = 1;

  struct Parameter {
    std::string keyword, name;
  };

  const Scope* parent = nullptr;
  std::vector<Parameter> parameters;
  std::map<std::string, std::string> definitions;
  std::map<std::string, std::shared_ptr<Class>> classes;
  /// One with no kind is a junction, which passes each input to the output of the same number.
  std::vector<Declaration> elements{2};
  std::vector<std::pair<Endpoint, Endpoint>> connections;

  unsigned inputs_of(size_t element) const;
  unsigned outputs_of(size_t element) const;
};

std::shared_ptr<Scope> parse(const std::string& path, std::string text,
                             const std::function<bool(std::string_view)>& is_kind);

} // namespace clew::net::click
