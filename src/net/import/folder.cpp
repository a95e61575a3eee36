#include "net/import/folder.h"

#include "base/error.h"
#include "base/text.h"
#include "net/import/asa/asa.h"
#include "net/import/click/click.h"
#include "net/import/hassel.h"
#include "net/import/ios/ios.h"
#include "net/import/linux/linux.h"
#include "net/import/neutron/neutron.h"
#include "net/import/reading.h"
#include "net/import/sefl.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace clew::net {
namespace {

namespace fs = std::filesystem;

struct Format {
  bool (*recognises)(const Text&);
  void (*import)(Import&, const std::vector<Text>&);
};

/// A section goes to the first of these that recognises it.
const std::vector<Format> formats = {{is_neutron, import_neutron},
                                     {is_click, import_click},
                                     {is_asa, import_asa},
                                     {is_linux, import_linux},
                                     {is_ios, import_ios}};

bool describes_no_device(const fs::path& file) {
  const std::string name = file.filename();
  return name.starts_with('.') || name.ends_with('~') ||
         is_among(file.stem().string(), "README LICENSE LICENCE port_map") ||
         std::ranges::any_of(split(".md .policy .html .pcap .png .svg .pdf", " "),
                             [&](std::string_view extension) { return has_extension(name, extension); });
}

void list_files(const fs::path& folder, std::vector<std::string>& files) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (describes_no_device(entry->path())) continue;
    std::error_code unreadable; // Reading the file will name the cause.
    if (!entry->is_directory(unreadable)) {
      if (!entry->is_other(unreadable)) files.push_back(entry->path());
    } else if (!entry->is_symlink(unreadable)) {
      list_files(entry->path(), files);
    }
  }
  if (error) throw UserError("cannot read {}: {}", escaped(folder.string()), error.message());
}

/// A session holds more than forwarding state: a login message, `show version`, `uptime`.
bool is_incidental(const Text& text) {
  Words command(text.section->command);
  if (command.done()) return text.section != &text.capture->sections().back();
  command.accept("sudo");
  if (command.accept("ip")) return !is_among(command.peek(), "xfrm r ro route rule a addr address");
  return !command.accept(
      "nft iptables ip6tables iptables-save ip6tables-save ebtables ebtables-save route cat");
}

void read_links(Import& import, const std::string& path) {
  Network& network = import.network;
  const uint32_t file = network.add_file(path);
  Capture capture(path);
  for (const Section& section : capture.sections()) {
    for (const Line& line : section.lines) {
      const std::string_view row = line.text.substr(0, line.text.find('#'));
      std::vector<std::string_view> cells = split(row, row.find('\t') == row.npos ? " ,;\"" : "\t\"");
      for (std::string_view& cell : cells) cell = trimmed(cell);
      std::erase(cells, "");
      const bool is_heading = &line == &section.lines.front() && cells.size() == 4 &&
                              is_among(cells[0].substr(0, 6), "device Device DEVICE") &&
                              !network.find_box(cells[0]);
      if (cells.empty() || is_heading) continue;
      try {
        if (cells.size() != 2 && cells.size() != 4) throw UserError("a link is DEVICE PORT DEVICE PORT");
        const auto end = [&](size_t side) {
          return network.port_named(cells.size() == 2
                                        ? std::string(cells[side])
                                        : fmt::format("{}:{}", cells[2 * side], cells[2 * side + 1]));
        };
        network.connect(end(0), end(1));
      } catch (const UserError& error) {
        throw UserError("{}: {}", network.place({file, line.number}), error.what());
      }
    }
  }
}

/// Hands what arrives at a physical port to the interfaces on it, and gives those its links.
void attach(Network& network, const std::vector<Carried>& all) {
  std::map<PortId, std::vector<Rule>> arrivals;
  for (const Carried& carried : all) {
    Code action = jump(carried.logical);
    if (carried.is_for_box) {
      std::vector<Code> others;
      for (const Carried& other : all)
        if (other.logical == carried.logical && other.physical != carried.physical)
          others.push_back(block({assign(vlan, other.vlan), send(other.physical)}));
      action =
          branch(*carried.is_for_box, action, others.empty() ? fail("for another station") : fork(others));
    }
    arrivals[carried.physical].push_back({eq(vlan, carried.vlan), block({assign(vlan, 0), action})});
  }
  for (auto& [port, rules] : arrivals) {
    Code& input = network.ports[port].input;
    input = first_match(std::move(rules), input ? input : fail("the port does not carry this VLAN"));
  }
  // A VLAN on a bond on a port is three deep.
  for (int depth = 0; depth < 3; ++depth)
    for (const Carried& carried : all)
      for (const PortId peer : std::vector(network.ports[carried.physical].links))
        network.link(carried.logical, peer);
}

/// A line may be read for each family, or for each use of what it defines.
void list_once(std::vector<Skipped>& all) {
  std::set<std::tuple<uint32_t, uint32_t, std::string>> seen;
  std::erase_if(all, [&](const Skipped& one) {
    return !seen.emplace(one.source.file, one.source.line, one.what).second;
  });
}

} // namespace

Network load_network(const std::string& path, bool keeps_going) {
  std::vector<std::string> paths;
  if (std::error_code error; fs::is_directory(path, error))
    list_files(path, paths);
  else
    paths.push_back(path);
  std::sort(paths.begin(), paths.end());

  Network network;
  network.keeps_going = keeps_going;
  Import import{network};
  std::deque<Capture> captures;
  std::vector<std::vector<Text>> texts(formats.size());
  std::vector<std::string> transfer_functions, programs, links;
  for (const std::string& file : paths) {
    std::error_code unreadable;
    const bool has_text = fs::file_size(file, unreadable) != 0;
    if (has_text && has_extension(file, ".tf"))
      transfer_functions.push_back(file);
    else if (has_text && has_extension(file, ".sefl"))
      programs.push_back(file);
    else if (has_text && is_among(fs::path(file).stem().string(), "links Links LINKS"))
      links.push_back(file);
    else
      captures.emplace_back(file);
  }
  for (Capture& capture : captures) {
    const uint32_t file = network.add_file(capture.path());
    // A failed export leaves an empty file, and so does a host with no rules.
    if (capture.sections().empty())
      network.assume(fmt::format("{} is empty because there was nothing to save", escaped(capture.path())));
    for (Section& section : capture.sections()) {
      const Text text{&capture, &section, file};
      const auto format =
          std::find_if(formats.begin(), formats.end(), [&](const Format& f) { return f.recognises(text); });
      if (format != formats.end())
        texts[format - formats.begin()].push_back(text);
      else if (!is_incidental(text))
        network.not_understood(text.source(section.lines[0]), "this is in no format that Clew reads");
    }
  }

  import_hassel(network, transfer_functions);
  for (size_t format = 0; format < formats.size(); ++format)
    if (!texts[format].empty()) formats[format].import(import, texts[format]);
  import_sefl(network, programs);
  if (network.boxes.empty()) throw UserError("{} describes no device", escaped(path));
  for (const std::string& file : links) read_links(import, file);
  if (network.boxes.size() > 1 &&
      std::ranges::all_of(network.ports, &std::vector<PortId>::empty, &Port::links))
    network.assume(fmt::format(
        "no link joins any of the {} devices, so no packet passes between them; links.tsv lists links",
        network.boxes.size()));
  attach(network, import.carried);
  list_once(network.skipped);
  return network;
}

} // namespace clew::net
