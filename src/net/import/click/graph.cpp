#include "net/import/click/graph.h"

#include "base/error.h"
#include "base/text.h"
#include "net/import/click/syntax.h"
#include "net/import/click/tokens.h"

#include <algorithm>
#include <set>

namespace clew::net::click {
namespace {

using Values = std::map<std::string, std::string>;

/// One use of a scope, with the values of its variables.
struct Instance {
  const Scope& scope;
  Values values;
  const Instance* user;
  unsigned depth = user ? user->depth + 1 : 0;

  const Instance* enclosing() const {
    const Instance* outer = user;
    while (outer && &outer->scope != scope.parent) outer = outer->user;
    return outer;
  }

  const std::string* value_of(const std::string& name) const {
    for (const Instance* at = this; at; at = at->enclosing())
      if (const auto found = at->values.find(name); found != at->values.end()) return &found->second;
    return nullptr;
  }
};

std::optional<Values> values_for(const Scope& scope, std::vector<std::string> arguments) {
  Values values;
  for (const Scope::Parameter& parameter : scope.parameters) {
    std::string& value = values[parameter.name];
    if (parameter.keyword == "__REST__") {
      for (const std::string& argument : arguments) value += (value.empty() ? "" : ", ") + argument;
      return values;
    }
    const auto given = std::find_if(arguments.begin(), arguments.end(), [&](const std::string& argument) {
      return parameter.keyword.empty() || (!argument.empty() && words_of(argument)[0] == parameter.keyword);
    });
    if (given == arguments.end()) return {};
    value =
        given->substr(std::min(given->find_first_not_of(" \t\n", parameter.keyword.size()), given->size()));
    arguments.erase(given);
  }
  return arguments.empty() ? std::optional(values) : std::nullopt;
}

class Expander {
public:
  explicit Expander(std::string_view path) : path_(escaped(path)) {}

  std::vector<Element> run(const Scope& file) {
    expand({file, {}, nullptr}, "");
    for (const auto& [from, to] : connections_)
      if (from.element < junctions) connect(from, to);
    return std::move(elements_);
  }

private:
  /// Junctions are numbered from here on, and elements from 0.
  static constexpr size_t junctions = 1'000'000;

  struct Ends {
    size_t entry, exit;
  };

  /// Classes and variables that each use the one before twice grow exponentially.
  void count_text(size_t size) {
    constexpr size_t most = 64 << 20;
    if ((text_size_ += size) > most) throw UserError("{} expands to over 64 MiB of text", path_);
  }

  std::string expand_text(const Instance& instance, std::string_view text) {
    count_text(text.size());
    return substituted(text, [&](const std::string& name) {
      const std::string* value = instance.value_of(name);
      return count_text(value ? value->size() : 0), value;
    });
  }

  Ends expand(Instance instance, const std::string& prefix) {
    constexpr unsigned deepest = 100;
    const Scope& scope = instance.scope;
    if (instance.depth > deepest) throw UserError("{}: its classes nest more than {} deep", path_, deepest);
    if (connections_.size() + scope.connections.size() > junctions)
      throw UserError("{} expands to over a million connections", path_);
    instance.values.insert(scope.definitions.begin(), scope.definitions.end());
    // Definitions may use each other in any order.
    for (size_t round = 0; round < std::min<size_t>(scope.definitions.size(), 4); ++round)
      for (const auto& [name, text] : scope.definitions) instance.values[name] = expand_text(instance, text);

    std::vector<Ends> ends;
    for (size_t index = 0; index < scope.elements.size(); ++index)
      ends.push_back(place(instance, index, prefix));
    for (const auto& [from, to] : scope.connections)
      connections_.emplace(Endpoint{ends[from.element].exit, from.port},
                           Endpoint{ends[to.element].entry, to.port});
    return {ends[Scope::input].entry, ends[Scope::output].exit};
  }

  Ends place(const Instance& instance, size_t index, const std::string& prefix) {
    const Declaration& declared = instance.scope.elements[index];
    if (!declared.kind) {
      ++last_junction_;
      return {last_junction_, last_junction_};
    }
    if (elements_.size() + last_junction_ >= 2 * junctions)
      throw UserError("{}:{}: this expands to over a million elements", escaped(declared.file),
                      declared.line);
    count_text(prefix.size() + declared.name.size());
    std::vector<std::string> arguments = arguments_of(expand_text(instance, declared.configuration));
    for (const Class* kind = declared.kind.get(); kind; kind = kind->extends.get()) {
      if (kind->overloads.empty() && !kind->extends) {
        elements_.push_back(
            {prefix + declared.name, kind->name, std::move(arguments), declared.file, declared.line});
        return {elements_.size() - 1, elements_.size() - 1};
      }
      const bool is_only = kind->overloads.size() == 1 && !kind->extends;
      for (const auto& body : kind->overloads) {
        const auto values = values_for(*body, arguments);
        if (values && (is_only || (body->outputs_of(Scope::input) == instance.scope.inputs_of(index) &&
                                   body->inputs_of(Scope::output) == instance.scope.outputs_of(index))))
          return expand({*body, *values, &instance}, prefix + declared.name + "/");
      }
    }
    throw UserError("{}:{}: no definition of {} has these arguments and ports", escaped(declared.file),
                    declared.line, declared.kind->name.empty() ? declared.name : declared.kind->name);
  }

  /// To every element that the junctions from `first` on lead to.
  void connect(Endpoint from, Endpoint first) {
    std::set<Endpoint> seen;
    for (std::vector<Endpoint> waiting{first}; !waiting.empty();) {
      const Endpoint to = waiting.back();
      waiting.pop_back();
      if (++steps_ > 10 * junctions || made_.size() > junctions)
        throw UserError("{} expands to over a million connections", path_);
      if (!seen.insert(to).second) continue;
      if (to.element < junctions) {
        if (made_.emplace(from, to).second) elements_[from.element].outputs.emplace(from.port, to);
        elements_[to.element].inputs = std::max(elements_[to.element].inputs, to.port + 1);
        continue;
      }
      const size_t known = waiting.size();
      for (auto next = connections_.lower_bound({to, {}}); next != connections_.end() && next->first == to;
           ++next)
        waiting.push_back(next->second);
      std::reverse(waiting.begin() + known, waiting.end());
    }
  }

  std::string path_;
  std::vector<Element> elements_;
  std::set<std::pair<Endpoint, Endpoint>> connections_, made_;
  size_t last_junction_ = junctions, text_size_ = 0, steps_ = 0;
};

} // namespace

std::vector<Element> read_graph(const std::string& path, std::string text,
                                const std::function<bool(std::string_view)>& is_kind) {
  return Expander(path).run(*parse(path, std::move(text), is_kind));
}

} // namespace clew::net::click
