#include "net/import/click/syntax.h"

#include "base/text.h"
#include "net/import/click/tokens.h"
#include "net/text/capture.h"

#include <charconv>
#include <fmt/core.h>
#include <set>
#include <span>
#include <utility>

namespace clew::net::click {
namespace {

constexpr size_t most_ports = 10'000, most_classes = 10'000, most_connections = 1'000'000;

class Parser {
public:
  explicit Parser(const std::function<bool(std::string_view)>& is_kind) : is_kind_(is_kind) {}

  std::shared_ptr<Scope> file(Tokens tokens) {
    auto scope = std::make_shared<Scope>();
    body_.scope = scope.get();
    whole_file(tokens);
    name_the_undeclared();
    return scope;
  }

private:
  /// What is being parsed. A group has the scope and names of what surrounds it, but its own ends.
  struct Body {
    Scope* scope;
    std::map<std::string, size_t> names;
    std::set<size_t> undeclared;
    size_t input = Scope::input, output = Scope::output;
  };

  /// One element in a connection. A group is entered by one junction and left by another.
  struct Item {
    size_t entry, exit;
    std::vector<unsigned> inputs, outputs;
    bool is_bare_name = false;
  };

  void whole_file(Tokens& tokens) {
    Tokens* const outer = std::exchange(in_, &tokens);
    statements();
    if (!in_->peek().empty()) in_->fail("expected a declaration or a connection");
    in_ = outer;
  }

  void statements() {
    if (++depth_ > 100) in_->fail("it nests more than 100 deep");
    for (;;) {
      const std::string_view next = in_->peek();
      if (next.empty() || next == "}" || next == "||" || next == ")") break;
      if (in_->accept(";")) continue;
      if (in_->accept("elementclass")) {
        const std::string name = in_->take();
        body_.scope->classes[name] = element_class(name);
      } else if (in_->accept("define")) {
        for (const std::string& definition : arguments_of(in_->take_configuration().value_or(""))) {
          const size_t end = std::min(definition.find_first_of(" \t\n"), definition.size());
          if (!definition.starts_with('$')) in_->fail("define takes '$name value'");
          body_.scope->definitions[definition.substr(1, end - 1)] =
              definition.substr(std::min(definition.find_first_not_of(" \t\n", end), definition.size()));
        }
      } else if (in_->accept("require")) {
        for (const std::string& requirement : arguments_of(in_->take_configuration().value_or("")))
          if (const auto words = words_of(requirement); words.size() == 2 && words[0] == "library")
            library(unquoted(words[1]));
      } else {
        connection();
      }
    }
    --depth_;
  }

  void library(const std::string& name) {
    if (name.starts_with('/') || name.find("..") != std::string::npos)
      in_->fail(fmt::format("the library {} must lie in the folder of this file", escaped(name)));
    if (!libraries_.insert(name).second) return;
    Capture capture(in_->path().substr(0, in_->path().rfind('/') + 1) + name);
    for (const Section& section : capture.sections()) {
      Tokens tokens(capture.path(), text_of(section));
      whole_file(tokens);
    }
  }

  std::shared_ptr<Class> defined_class(const std::string& name) const {
    for (const Scope* scope = body_.scope; scope; scope = scope->parent)
      if (const auto found = scope->classes.find(name); found != scope->classes.end()) return found->second;
    return nullptr;
  }

  std::shared_ptr<Class> class_named(const std::string& name) const {
    const auto defined = defined_class(name);
    return defined ? defined : std::make_shared<Class>(Class{name});
  }

  std::shared_ptr<Class> element_class(const std::string& name) {
    if (in_->at_name()) return class_named(in_->take());
    // Each may hold the one before, and they are freed by recursion.
    if (++classes_ > most_classes) in_->fail(fmt::format("there are more than {} classes", most_classes));
    in_->expect("{");
    auto kind = std::make_shared<Class>(Class{name});
    do {
      if (in_->accept("...")) {
        kind->extends = class_named(name);
        continue;
      }
      Scope& scope = *kind->overloads.emplace_back(std::make_shared<Scope>());
      scope.parent = body_.scope;
      if (in_->at_parameters()) {
        while (!in_->accept("|")) {
          const std::string keyword = in_->at_name() ? in_->take() : "";
          if (!in_->peek().starts_with('$')) in_->fail("expected a parameter");
          scope.parameters.push_back({keyword, in_->take().substr(1)});
          in_->accept(",");
        }
      }
      Body outer = std::exchange(body_, Body{&scope});
      statements();
      name_the_undeclared();
      body_ = std::move(outer);
    } while (in_->accept("||"));
    in_->expect("}");
    return kind;
  }

  /// A name that was never declared can only be a class that Clew does not know.
  void name_the_undeclared() {
    for (const size_t index : body_.undeclared) {
      Declaration& element = body_.scope->elements[index];
      element.kind = std::make_shared<Class>(Class{element.name});
    }
  }

  size_t add(std::string name) {
    body_.scope->elements.push_back({std::move(name), nullptr, {}, in_->path(), in_->line()});
    return body_.scope->elements.size() - 1;
  }

  size_t element_named(const std::string& name) {
    if (name == "input" || name == "output") return name == "input" ? body_.input : body_.output;
    if (!body_.names.contains(name)) body_.undeclared.insert(body_.names[name] = add(name));
    return body_.names[name];
  }

  void declare(size_t index, std::shared_ptr<Class> kind, uint32_t line) {
    std::string configuration = in_->take_configuration().value_or("");
    Declaration& element = body_.scope->elements[index];
    if (element.name.empty()) element.name = fmt::format("{}@{}", kind->name, index - 1);
    element = {element.name, std::move(kind), std::move(configuration), in_->path(), line};
  }

  unsigned port_number() {
    unsigned port = 0;
    const std::string_view text = in_->peek();
    const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
    if (error != std::errc() || end != text.end() || port >= most_ports) in_->fail("expected a port number");
    in_->take();
    return port;
  }

  std::vector<unsigned> ports() {
    std::vector<unsigned> ports;
    if (!in_->accept("[")) return ports;
    while (!in_->accept("]")) {
      ports.push_back(port_number());
      if (in_->accept("-"))
        for (const unsigned last = port_number(); ports.back() < last;) ports.push_back(ports.back() + 1);
      if (ports.size() > most_ports) in_->fail(fmt::format("a list has more than {} ports", most_ports));
      in_->accept(",");
    }
    return ports;
  }

  bool at_arrow() const { return in_->peek() == "->" || in_->peek() == "=>"; }

  void group(Item& item) {
    item.entry = add("");
    item.exit = add("");
    const size_t input = std::exchange(body_.input, item.entry),
                 output = std::exchange(body_.output, item.exit);
    statements();
    in_->expect(")");
    body_.input = input;
    body_.output = output;
  }

  Item item(bool starts) {
    Item item{.inputs = ports()};
    const uint32_t line = in_->line();
    if (in_->accept("(")) {
      group(item);
    } else if (in_->peek() == "{") {
      auto kind = element_class("");
      declare(item.entry = item.exit = add(""), std::move(kind), line);
    } else if (!in_->at_name()) {
      // The ends of a group or of a compound element may be left out.
      if (depth_ == 1 || (starts && !at_arrow())) in_->fail("expected an element");
      item.entry = item.exit = starts ? body_.input : body_.output;
      if (starts) item.outputs = item.inputs;
      return item;
    } else if (const std::string name = in_->take(); in_->accept("::")) {
      item.entry = item.exit = element_named(name);
      if (!body_.undeclared.erase(item.entry)) in_->fail(fmt::format("{} is declared twice", name));
      declare(item.entry, element_class(""), line);
    } else if (!body_.names.contains(name) && (in_->peek() == "(" || defined_class(name) || is_kind_(name))) {
      declare(item.entry = item.exit = add(""), class_named(name), line);
    } else {
      item.entry = item.exit = element_named(name);
      item.is_bare_name = true;
    }
    item.outputs = ports();
    if (!body_.scope->elements[item.entry].kind && item.entry != item.exit) {
      if (item.inputs.empty()) item.inputs = first(body_.scope->outputs_of(item.entry));
      if (item.outputs.empty()) item.outputs = first(body_.scope->inputs_of(item.exit));
    }
    return item;
  }

  static std::vector<unsigned> first(size_t count) {
    std::vector<unsigned> ports;
    while (ports.size() < count) ports.push_back(ports.size());
    return ports;
  }

  void check_connections(size_t count) const {
    if (count > most_connections) in_->fail("there are over a million connections");
  }

  std::vector<Item> items(bool starts) {
    std::vector<Item> list;
    size_t listed = 0;
    do {
      const Item& added = list.emplace_back(item(starts));
      check_connections(listed += added.inputs.size() + added.outputs.size());
    } while (in_->accept(","));
    return list;
  }

  static std::vector<Endpoint> endpoints(const std::vector<Item>& items, bool leaving) {
    std::vector<Endpoint> all;
    for (const Item& item : items) {
      const std::vector<unsigned>& ports = leaving ? item.outputs : item.inputs;
      for (const unsigned port : ports.empty() ? first(1) : ports)
        all.push_back({leaving ? item.exit : item.entry, port});
    }
    return all;
  }

  void connection() {
    std::vector<Item> left = items(true);
    if (!at_arrow()) {
      // In "a, b :: Kind" alone, the declaration holds for every name.
      const Declaration last = body_.scope->elements[left.back().entry];
      for (const Item& item : left) {
        if (!item.is_bare_name || !last.kind || !body_.undeclared.erase(item.entry)) continue;
        Declaration& element = body_.scope->elements[item.entry];
        element.kind = last.kind;
        element.configuration = last.configuration;
      }
    }
    while (at_arrow()) {
      const bool pairwise = in_->take() == "=>";
      std::vector<Item> right = items(false);
      std::vector<Endpoint> from = endpoints(left, true), to = endpoints(right, false);
      if (pairwise) {
        if (left.size() == 1 && left[0].outputs.empty())
          while (from.size() < to.size()) from.push_back({left[0].exit, unsigned(from.size())});
        if (right.size() == 1 && right[0].inputs.empty())
          while (to.size() < from.size()) to.push_back({right[0].entry, unsigned(to.size())});
        if (from.size() != to.size()) in_->fail("the two sides of '=>' have different numbers of ports");
      }
      check_connections(connections_ += pairwise ? from.size() : from.size() * to.size());
      for (size_t i = 0; i < from.size(); ++i)
        for (const Endpoint& end : pairwise ? std::span(to).subspan(i, 1) : std::span(to))
          body_.scope->connections.emplace_back(from[i], end);
      left = std::move(right);
    }
  }

  const std::function<bool(std::string_view)>& is_kind_;
  Tokens* in_ = nullptr;
  Body body_{};
  std::set<std::string> libraries_;
  int depth_ = 0;
  size_t classes_ = 0, connections_ = 0;
};

} // namespace

unsigned Scope::inputs_of(size_t element) const {
  unsigned count = 0;
  for (const auto& [from, to] : connections)
    if (to.element == element) count = std::max(count, to.port + 1);
  return count;
}

unsigned Scope::outputs_of(size_t element) const {
  unsigned count = 0;
  for (const auto& [from, to] : connections)
    if (from.element == element) count = std::max(count, from.port + 1);
  return count;
}

std::shared_ptr<Scope> parse(const std::string& path, std::string text,
                             const std::function<bool(std::string_view)>& is_kind) {
  return Parser(is_kind).file(Tokens(path, std::move(text)));
}

} // namespace clew::net::click
