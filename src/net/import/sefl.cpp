#include "net/import/sefl.h"

#include "base/files.h"
#include "base/text.h"
#include "net/import/sefl_code.h"
#include "net/models/forwarding.h"

#include <fmt/core.h>
#include <utility>

namespace clew::net {
namespace {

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
