#include "net/import/sefl.h"

#include "base/files.h"
#include "base/text.h"

#include "net/models/catalog.h"
#include "net/models/forwarding.h"
#include "net/sefl/expr_parser.h"

#include <fmt/core.h>
#include <span>
#include <utility>

namespace clew::net {
namespace {

constexpr unsigned most_depth = 100;

/// Reads instructions. A copy can read the body of a `for` again, when the network is no longer at hand.
class CodeParser : public ExprParser {
public:
  CodeParser(Scanner text, Network& model, uint32_t file_number)
      : ExprParser(std::move(text), model.fields, false), network(&model), file(file_number) {}

  /// One statement, or several in braces.
  Code body() {
    if (++depth > most_depth) scan.fail("the nesting is too deep");
    std::vector<Code> steps;
    if (!scan.takes("{"))
      steps.push_back(statement());
    else
      while (!scan.takes("}"))
        if (!scan.takes(";")) steps.push_back(statement());
    --depth;
    return block(std::move(steps));
  }

  PortId port() {
    const std::string name = scan.label("a port");
    if (const auto known = ports.find(name); known != ports.end()) return known->second;
    if (!box) scan.fail("there are no ports outside a box");
    return ports[name] = network->port(*box, name);
  }

  Network* network;
  uint32_t file;
  std::optional<BoxId> box;
  bool is_in_loop = false;
  std::map<std::string, PortId> ports;
  std::map<std::string, Scanner> routines;

private:
  Source here() { return {file, scan.line()}; }
  std::string reason(const char* otherwise) { return scan.sees("\"") ? scan.quoted() : otherwise; }

  Code statement() {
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

  Code action() {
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

  Code ready_made() {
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

  Code conditional(Source source) {
    std::vector<Rule> rules;
    while (true) {
      const Expr test = condition();
      rules.push_back({test, body(), source});
      source = here();
      if (!scan.takes("else")) return first_match(std::move(rules));
      if (!scan.takes("if")) return first_match(std::move(rules), body());
    }
  }

  /// Rows that only name a port share its action, and so its path.
  Code table() {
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

  Code loop() {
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

  Code routine() {
    const auto found = routines.find(std::string(scan.peek_name()));
    if (found == routines.end()) scan.fail("expected the name of some code that has been declared");
    scan.name("code");
    const Scanner after = std::exchange(scan, found->second);
    Code code = body();
    scan = after;
    return code;
  }

  std::vector<Expr> list() {
    std::vector<Expr> items;
    scan.expect("(");
    while (!scan.takes(")")) {
      if (!items.empty()) scan.expect(",");
      items.push_back(expression());
    }
    return items;
  }

  Code memory() {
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
};

struct Link {
  std::string from, to;
  bool is_two_way;
  Scanner place;
};

class FileParser : CodeParser {
public:
  using CodeParser::CodeParser;

  void read(std::vector<Link>& links) {
    while (!scan.at_end()) {
      if (scan.takes(";")) continue;
      if (scan.takes("box"))
        read_box();
      else if (scan.takes("link"))
        links.push_back(read_link());
      else if (scan.takes("prepare"))
        network->prepare = block({network->prepare, body()});
      else if (scan.takes("code"))
        read_routine();
      else if (!read_declaration())
        scan.fail("expected box, link, header, global, local, const, code or prepare");
    }
  }

private:
  Notation notation() {
    if (!scan.takes("as")) return Notation::Decimal;
    const std::pair<const char*, Notation> all[]{
        {"hex", Notation::Hex}, {"ipv4", Notation::Ipv4}, {"ipv6", Notation::Ipv6}, {"mac", Notation::Mac}};
    for (const auto& [name, each] : all)
      if (scan.takes(name)) return each;
    scan.fail("expected hex, ipv4, ipv6 or mac");
  }

  bool read_declaration() {
    if (scan.takes("const")) {
      const std::string name = scan.name("a name");
      scan.expect("=");
      return constants[name] = range(), true;
    }
    if (!scan.sees("header") && !scan.sees("global") && !scan.sees("local")) return false;
    const std::string space = scan.name("a declaration"), name = scan.name("a name", "-");
    scan.expect(":");
    const unsigned width = small_number(max_width);
    const Address place = space == "header" ? (scan.expect("at"), address()) : Address();
    const Notation shown = notation();
    const Field declared = checked([&] {
      return space == "header" ? header(name, place, width, shown)
                               : (space == "global" ? global : local)(name, width, shown);
    });
    fields.insert_or_assign(name, declared);
    if (space != "local") network->fields.push_back(declared);
    return true;
  }

  /// Its ports are those of the box that runs it, so it is read there.
  void read_routine() {
    const std::string name = scan.name("a name");
    routines.insert_or_assign(name, scan);
    if (!scan.sees("{")) scan.fail("expected '{'");
    Network scratch;
    CodeParser trial = *this;
    trial.network = &scratch;
    trial.box = scratch.box(name);
    trial.body();
    scan = trial.scan;
  }

  Link read_link() {
    Link link{.place = scan};
    link.from = scan.label("DEVICE:PORT");
    link.is_two_way = scan.takes("<->");
    if (!link.is_two_way && !scan.takes("->")) scan.fail("expected '->' or '<->', with spaces around it");
    link.to = scan.label("DEVICE:PORT");
    return link;
  }

  /// A line for each port and each address; see docs/sefl.md.
  void read_switch() {
    Bridge bridge;
    for (scan.expect("{"); !scan.takes("}"); scan.takes(";")) {
      const Source source{file, scan.line()};
      if (scan.takes("mac")) {
        const unsigned number = small_number(4095);
        const Literal address = range();
        if (address.low != address.high || address.high > wide_mask(48))
          scan.fail("expected one MAC address");
        scan.expect("->");
        bridge.learn(number, address.low, {port()}, source);
        continue;
      }
      const bool is_trunk = scan.takes("trunk");
      if (!is_trunk && !scan.takes("access")) scan.fail("expected access, trunk, mac or '}'");
      BridgePort added{port()};
      added.source = source;
      scan.expect("vlan");
      do {
        const Literal numbers = range();
        if (numbers.low == 0 || numbers.high > 4095) scan.fail("a VLAN is from 1 to 4095");
        for (unsigned number = numbers.low; number <= numbers.high; ++number) added.vlans.set(number);
        if (!is_trunk) added.untagged = numbers.low;
      } while (is_trunk && scan.takes(","));
      if (is_trunk && scan.takes("native")) added.vlans.set(added.untagged = small_number(4095));
      bridge.ports.push_back(added);
    }
    add_switch(*network, std::move(bridge));
  }

  void read_box() {
    const std::string name = scan.label("the name of a box", ":");
    if (network->find_box(name)) scan.fail(fmt::format("there is a device '{}' already", escaped(name)));

    const auto outer_fields = fields;
    box = network->box(name);
    scan.expect("{");
    while (!scan.takes("}")) {
      if (scan.takes(";") || read_declaration()) continue;
      if (scan.takes("switch")) {
        read_switch();
        continue;
      }
      if (!scan.sees("input") && !scan.sees("output") && !scan.sees("internal") && !scan.sees("port"))
        scan.fail("expected input, output, internal, port, switch, a declaration or '}'");
      const std::string kind = scan.name("a kind of port");
      std::vector<PortId> listed;
      do listed.push_back(port());
      while (scan.takes(","));
      if (kind == "port") continue;
      const Code code = body();
      for (const PortId id : listed) {
        Code& place = kind == "output" ? network->ports[id].output : network->ports[id].input;
        if (place)
          scan.fail(fmt::format("the port {} has been given {} code twice", escaped(network->ports[id].name),
                                kind));
        place = code;
        network->ports[id].is_internal |= kind == "internal";
      }
    }
    fields = outer_fields;
    for (const Field& each : network->fields) fields.emplace(name_of(each.name), each);
    box.reset();
    ports.clear();
  }
};

void connect(Network& network, std::vector<Link>& links) {
  for (Link& link : links) try {
      const PortId from = network.port_named(link.from), to = network.port_named(link.to);
      link.is_two_way ? network.connect(from, to) : network.link(from, to);
    } catch (const std::runtime_error& error) {
      link.place.fail(error.what());
    }
}

} // namespace

void parse_sefl(Network& network, const std::string& text, const std::string& path) {
  std::vector<Link> links;
  FileParser({text, path, 1}, network, network.add_file(path)).read(links);
  connect(network, links);
}

void import_sefl(Network& network, const std::vector<std::string>& paths) {
  std::vector<Link> links;
  for (const std::string& path : paths)
    FileParser({read_file(path), path, 1}, network, network.add_file(path)).read(links);
  connect(network, links);
}

} // namespace clew::net
