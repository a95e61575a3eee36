#include "net/sefl/network.h"

#include "base/error.h"
#include "base/text.h"
#include "net/text/capture.h"

#include <algorithm>
#include <strings.h>

namespace clew::net {

bool same_interface(std::string_view a, std::string_view b) {
  const size_t a_letters = std::min(a.find_first_of("0123456789"), a.size());
  const size_t b_letters = std::min(b.find_first_of("0123456789"), b.size());
  const size_t shared = std::min(a_letters, b_letters);
  return a.substr(a_letters) == b.substr(b_letters) &&
         (a_letters == b_letters || (shared > 0 && a_letters < a.size())) &&
         strncasecmp(a.data(), b.data(), shared) == 0; // NOLINT(*-stringview-data-usage): both are that long
}

BoxId Network::box(std::string_view name, std::string_view kind) {
  const auto [found, is_new] = box_ids_.try_emplace(std::string(name), boxes.size());
  if (is_new) boxes.push_back({std::string(name), std::string(kind)});
  return found->second;
}

PortId Network::port(BoxId box, std::string_view name) {
  const auto [found, is_new] =
      port_ids_.try_emplace(fmt::format("{}:{}", boxes[box].name, name), ports.size());
  if (is_new) ports.push_back({box, std::string(name)});
  return found->second;
}

void Network::alias(PortId port, std::string_view name) {
  port_ids_.try_emplace(fmt::format("{}:{}", boxes[ports[port].box].name, name), port);
}

void Network::link(PortId from, PortId to) {
  std::vector<PortId>& links = ports[from].links;
  if (std::ranges::find(links, to) == links.end()) links.push_back(to);
}

std::optional<BoxId> Network::find_box(std::string_view name) const {
  const auto found = box_ids_.find(std::string(name));
  return found == box_ids_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<PortId> Network::find_port(std::string_view name) const {
  if (const auto found = port_ids_.find(std::string(name)); found != port_ids_.end()) return found->second;
  const size_t colon = name.find(':');
  const std::string device(name.substr(0, colon));
  std::optional<BoxId> owner = find_box(device);
  const auto is_it = [&](const Box& box) { return strcasecmp(box.name.c_str(), device.c_str()) == 0; };
  if (!owner && std::ranges::count_if(boxes, is_it) == 1)
    owner = std::ranges::find_if(boxes, is_it) - boxes.begin();
  if (!owner || colon == name.npos) return {};
  const std::string full = boxes[*owner].name + ':' + full_interface_name(name.substr(colon + 1));
  if (const auto found = port_ids_.find(full); found != port_ids_.end()) return found->second;
  std::optional<PortId> match;
  for (PortId id = 0; id < ports.size(); ++id) {
    if (ports[id].box != *owner || !same_interface(ports[id].name, name.substr(colon + 1))) continue;
    if (match) return {};
    match = id;
  }
  return match;
}

PortId Network::port_named(std::string_view name) const {
  if (const auto found = find_port(name)) return *found;
  const std::optional<BoxId> owner = find_box(name.substr(0, name.find(':')));
  std::string choices;
  const auto offer = [&](const std::string& choice) {
    if (choices.size() < 400)
      choices += (choices.empty() ? "" : ", ") + escaped(choice);
    else if (!choices.ends_with("..."))
      choices += ", ...";
  };
  for (const Port& port : ports)
    if (owner == port.box && !port.is_internal) offer(port.name);
  if (!owner)
    for (const Box& box : boxes) offer(box.name);
  throw UserError("there is no port '{}'; write DEVICE:PORT, where the {} are: {}", escaped(name),
                  owner ? "ports of this device" : "devices", choices);
}

std::string Network::port_name(PortId port) const {
  return boxes[ports[port].box].name + ':' + ports[port].name;
}

uint32_t Network::add_file(std::string path) {
  files.push_back(std::move(path));
  return files.size() - 1;
}

std::string Network::place(Source source) const {
  return source.file < files.size() ? fmt::format("{}:{}", escaped(files[source.file]), source.line) : "";
}

void Network::not_understood(Source source, std::string_view what) {
  if (!keeps_going)
    throw UserError("{}: not understood: {} (--keep-going goes on without it)", place(source), escaped(what));
  skipped.push_back({source, std::string(what)});
}

void Network::assume(std::string_view assumption) {
  if (std::ranges::find(assumptions, assumption) == assumptions.end()) assumptions.emplace_back(assumption);
}

} // namespace clew::net
