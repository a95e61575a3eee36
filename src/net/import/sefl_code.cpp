#include "net/import/sefl_code.h"

#include "base/text.h"
#include "net/models/catalog.h"
#include "net/models/forwarding.h"

#include <fmt/core.h>
#include <span>
#include <utility>

namespace clew::net {
namespace {

constexpr unsigned most_depth = 100, most_inner_runs = 10'000;

} // namespace

Code CodeParser::body() {
  if (++depth > most_depth) scan.fail(fmt::format("it nests more than {} deep", most_depth));
  std::vector<Code> steps;
  if (!scan.takes("{"))
    steps.push_back(statement());
  else
    while (!scan.takes("}"))
      if (!scan.takes(";")) steps.push_back(statement());
  --depth;
  return block(std::move(steps));
}

PortId CodeParser::port() {
  const std::string name = scan.label("a port");
  if (const auto known = ports.find(name); known != ports.end()) return known->second;
  if (!box) scan.fail("there are no ports outside a box");
  return ports[name] = network->port(*box, name);
}

Code CodeParser::statement() {
  const Source source = here();
  if (scan.sees("{")) return body();
  if (scan.takes("if")) return conditional(source);
  if (scan.takes("lookup")) return table();
  if (scan.takes("for")) return loop();
  if (scan.takes("run")) return routine();
  if (scan.takes("noop")) return {};
  if (scan.takes("fork")) {
    std::vector<Code> arms;
    do arms.push_back(body());
    while (scan.sees("{"));
    return fork(std::move(arms));
  }
  if (scan.takes("scope")) {
    const std::string name = scan.name("a name");
    return scope(name, body());
  }
  return at(source, action());
}

Code CodeParser::action() {
  if (scan.takes("use")) return ready_made();
  if (scan.takes("forward")) return forward(port());
  if (scan.takes("send")) return send(port());
  if (scan.takes("jump")) return jump(port());
  if (scan.takes("never_back")) return never_back();
  if (scan.takes("fail")) return fail(reason("the model drops it"));
  if (scan.takes("lose")) return lose(reason("the model loses it"));
  if (scan.takes("deliver")) return deliver(reason("delivered to the device"));
  if (scan.takes("leave")) return leave(scan.name("a scope"));
  if (scan.takes("allocate")) return allocate(field());
  if (scan.takes("deallocate")) return deallocate(field());
  if (scan.takes("untag")) return destroy_tag(scan.name("a tag"));
  if (scan.takes("decrement")) {
    const Field ttl = field();
    return checked([&] { return decrement_ttl(ttl); });
  }
  if (scan.takes("tag")) {
    const std::string name = scan.name("a tag");
    scan.expect("=");
    return create_tag(name, address());
  }
  if (scan.takes("suppose")) return suppose(condition());
  if (scan.takes("constrain")) {
    const Expr test = condition();
    return scan.sees("\"") ? constrain(test, scan.quoted()) : constrain(test);
  }
  if (scan.sees("remember") || scan.sees("recall")) return memory();
  if (!scan.sees("[") && !fields.contains(scan.peek_name()) && !fields.contains(scan.peek_name("-")))
    scan.fail("expected an instruction, or a field that has been declared");
  const Field target = field();
  scan.expect("=");
  if (Scanner ahead = scan; ahead.takes("symbolic") && !ahead.sees("(")) {
    scan = ahead;
    return assign(target, symbolic(target.width, name_of(target.name), target.notation));
  }
  const Expr value = expression();
  return checked([&] { return assign(target, value); });
}

Code CodeParser::ready_made() {
  Scanner start = scan;
  const std::string name = scan.name("a model");
  if (is_in_loop) start.fail("a model cannot be used inside 'for'");
  ModelArguments arguments;
  for (const bool has_list = scan.takes("("); has_list && !scan.takes(")");) {
    if (!arguments.empty()) scan.expect(",");
    const std::string key = scan.name("the name of an argument");
    scan.expect("=");
    arguments[key] = scan.sees("\"") ? scan.quoted() : scan.raw();
  }
  try {
    const size_t known = network->fields.size();
    Code code = model(*network, name, arguments);
    for (const Field& added : std::span(network->fields).subspan(known))
      fields.emplace(name_of(added.name), added);
    return code;
  } catch (const std::runtime_error& error) {
    start.fail(error.what());
  }
}

Code CodeParser::conditional(Source source) {
  std::vector<Rule> rules;
  while (true) {
    const Expr test = condition();
    rules.push_back({test, body(), source});
    source = here();
    if (!scan.takes("else")) return first_match(std::move(rules));
    if (!scan.takes("if")) return first_match(std::move(rules), body());
  }
}

Code CodeParser::table() {
  PrefixTable rows{expression()};
  const unsigned width = rows.key->width;
  Code otherwise = lose("no row of the table matches");
  std::map<PortId, uint32_t> exits;
  scan.expect("{");
  while (!scan.takes("}")) {
    const Source source = here();
    if (scan.takes(";")) continue;
    if (scan.takes("default")) {
      scan.expect("->");
      otherwise = body();
      continue;
    }
    std::vector<Literal> keys;
    do keys.push_back(range());
    while (scan.takes(","));
    scan.expect("->");
    auto action = static_cast<uint32_t>(rows.actions.size());
    if (!scan.takes("send")) {
      rows.actions.push_back(body());
    } else {
      const auto [known, is_new] = exits.try_emplace(port(), action);
      if (is_new) rows.actions.push_back(send(known->first));
      action = known->second;
    }
    for (const Literal& key : keys) {
      unsigned free = 0;
      while (free < width && wide_mask(free) != (key.low ^ key.high)) ++free;
      if (key.high > wide_mask(width) || (key.low & wide_mask(free)) != 0 ||
          (key.low | wide_mask(free)) != key.high)
        scan.fail("the row before is no value or prefix of the table's key");
      rows.add(key.low, width - free, action, source);
    }
  }
  return checked([&] { return lookup(std::move(rows), otherwise); });
}

Code CodeParser::loop() {
  const std::string name = scan.name("a name for the key");
  scan.expect(":");
  const unsigned width = small_number(max_width);
  scan.expect("in");
  const std::string pattern = scan.quoted();
  // Reading the body once now finds its mistakes and its ports.
  CodeParser again = *this;
  fields.insert_or_assign(name, checked([&] { return global(name, width); }));
  is_in_loop = true;
  body();
  is_in_loop = again.is_in_loop;
  fields = again.fields;
  again.ports = ports;
  again.network = nullptr;
  return for_each(pattern, [again, name, width](const Field& key) {
    CodeParser parser = again;
    parser.fields.insert_or_assign(name, key);
    return key.width == width ? parser.body() : Code();
  });
}

Code CodeParser::routine() {
  const auto found = routines.find(std::string(scan.peek_name()));
  if (found == routines.end()) scan.fail("expected the name of some code that has been declared");
  scan.name("code");
  const bool is_outermost = !inner_runs_;
  inner_runs_ = is_outermost ? 0 : *inner_runs_ + 1;
  if (*inner_runs_ > most_inner_runs)
    scan.fail(fmt::format("one 'run' leads to more than {} others", most_inner_runs));
  const Scanner after = std::exchange(scan, found->second);
  Code code = body();
  if (is_outermost) inner_runs_.reset();
  scan = after;
  return code;
}

std::vector<Expr> CodeParser::list() {
  std::vector<Expr> items;
  scan.expect("(");
  while (!scan.takes(")")) {
    if (!items.empty()) scan.expect(",");
    items.push_back(expression());
  }
  return items;
}

Code CodeParser::memory() {
  const bool writes = scan.name("an instruction") == "remember";
  const std::string name = scan.name("the name of a memory");
  const std::vector<Expr> keys = list();
  if (writes) {
    const std::vector<Expr> values = scan.takes("=") ? list() : std::vector<Expr>();
    return checked([&] { return remember(name, keys, values); });
  }
  std::vector<Field> into;
  if (scan.takes("->")) do
      into.push_back(field());
    while (scan.takes(","));
  const Code found = body(), missing = scan.takes("else") ? body() : Code();
  return checked([&] { return recall(name, keys, into, found, missing); });
}

} // namespace clew::net
