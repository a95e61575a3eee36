#include "net/sefl/notation.h"
#include "report/json_parts.h"
#include "report/network.h"

namespace clew::net {
namespace {

/// Numbers that every reader holds exactly are numbers; the rest, and addresses, are text.
Json json_of(const Packet& packet) {
  Json fields = Json::object();
  for (const FieldValue& field : packet) {
    const bool is_number = field.notation <= Notation::Hex && field.value >> 53 == 0;
    if (field.name.starts_with("payload.")) {
      if (field.is_notable) fields[field.name] = fmt::format("{:032x}", field.value);
    } else {
      fields[field.name] =
          is_number ? Json(static_cast<uint64_t>(field.value)) : Json(to_text(field.value, field.notation));
    }
  }
  return fields;
}

template <class Value>
Json object_of(const std::vector<std::pair<std::string, Value>>& members) {
  Json object = Json::object();
  for (const auto& [key, value] : members) object[key] = value;
  return object;
}

Json json_of(const SetText& set) {
  Json rows = Json::array();
  for (const SetRow& row : set.rows) rows.push_back(object_of(row));
  return {{"any_of", std::move(rows)}, {"whole", set.is_whole}};
}

Json json_of(const Network& network, const Leg& leg, Quoter& quote) {
  Json hops = Json::array();
  for (const Hop& hop : leg.hops) {
    Json decisions = Json::array();
    for (const Source source : hop.decisions)
      decisions.push_back({{"file", source.file < network.files.size() ? network.files[source.file] : ""},
                           {"line", source.line},
                           {"text", quote(source)}});
    hops.push_back({{"in", network.port_name(hop.in)},
                    {"out", hop.out == no_port ? Json() : Json(network.port_name(hop.out))},
                    {"decisions", std::move(decisions)},
                    {"changes", json_of(hop.changes)}});
  }
  const Hop& last = leg.hops.back();
  return {{"fate", name_of(leg.fate)},
          {"reason", leg.reason},
          {"port", leg.fate == Fate::Left ? Json(network.port_name(last.out)) : Json()},
          {"device", network.boxes[network.ports[last.in].box].name},
          {"hops", std::move(hops)},
          {"example", json_of(leg.example)},
          {"result", json_of(leg.result)},
          {"values", object_of(leg.values)}};
}

/// The first packet's journey, with those of the later ones under `then`.
Json json_of(const Network& network, const std::vector<Path>& paths, Quoter& quote) {
  Json all = Json::array();
  for (const Path& path : paths) {
    Json& json = all.emplace_back(json_of(network, path.legs[0], quote));
    json["arrives"] = path.arrives;
    json["constraints"] = json_of(path.constraints);
    json["then"] = Json::array();
    for (size_t i = 1; i < path.legs.size(); ++i)
      json["then"].push_back(json_of(network, path.legs[i], quote));
  }
  return all;
}

std::string finish(const Network& network, const Notes& notes, std::string_view status, Json members) {
  Json json{{"status", status}};
  for (auto& member : members.items()) json[member.key()] = std::move(member.value());
  json["complete"] = notes.gaps.empty();
  json["reasons"] = notes.gaps;
  json["faults"] = notes.faults;
  json["skipped"] = Json::array();
  for (const Skipped& each : network.skipped)
    json["skipped"].push_back(
        {{"file", network.files[each.source.file]}, {"line", each.source.line}, {"what", each.what}});
  json["assumptions"] = network.assumptions;
  for (const std::string& assumption : notes.assumptions) json["assumptions"].push_back(assumption);
  return dump(json);
}

std::string finish(const Network& network, const Notes& notes, std::string_view status, const char* key,
                   Json list) {
  Json members;
  members[key] = std::move(list);
  return finish(network, notes, status, std::move(members));
}

} // namespace

std::string to_json(const Network& network, const Reach& reach) {
  Json members{{"egress", Json::array()}, {"delivered", Json::array()}};
  for (const Exit& exit : reach.exits) {
    Json json = exit.port == no_port ? Json{{"device", network.boxes[exit.box].name}}
                                     : Json{{"port", network.port_name(exit.port)}};
    json["example"] = json_of(exit.example);
    json["result"] = json_of(exit.result);
    json["packets"] = json_of(exit.packets);
    json["changes"] = Json::array();
    for (const Formulas& changes : exit.changes) json["changes"].push_back(object_of(changes));
    members[exit.port == no_port ? "delivered" : "egress"].push_back(std::move(json));
  }
  return finish(network, reach, status_of(reach), std::move(members));
}

std::string to_json(const Network& network, const Pairs& pairs) {
  // There can be millions, so each name is encoded once and the list is joined as text.
  std::vector<std::string> names;
  for (PortId port = 0; port < network.ports.size(); ++port) names.push_back(dump(network.port_name(port)));
  std::string text = R"({"pairs":[)";
  for (const auto& [from, to] : pairs.pairs)
    text.append(text.back() == '[' ? "[" : ",[")
        .append(names[from])
        .append(",")
        .append(names[to])
        .append("]");
  return text + "]," + finish(network, pairs, status_of(pairs), Json::object()).substr(1);
}

std::string to_json(const Network& network, const Loops& loops) {
  Json all = Json::array();
  for (const Loop& loop : loops.loops) {
    Json ports = Json::array();
    for (const PortId port : loop.ports) ports.push_back(network.port_name(port));
    all.push_back({{"ports", std::move(ports)},
                   {"example", json_of(loop.example)},
                   {"packets", json_of(loop.packets)}});
  }
  return finish(network, loops, status_of(loops), "loops", std::move(all));
}

std::string to_json(const Network& network, const Paths& paths) {
  Quoter quote(network);
  return finish(network, paths, status_of(paths), "paths", json_of(network, paths.paths, quote));
}

std::string to_json(const Network& network, const Rulings& rulings) {
  static constexpr const char* statuses[]{"holds", "violated", "unknown"};
  Quoter quote(network);
  Json all = Json::array();
  for (const auto& [policy, ruling] : rulings)
    all.push_back({{"policy", policy.text},
                   {"place", policy.place},
                   {"status", statuses[static_cast<size_t>(ruling.status)]},
                   {"why", ruling.why},
                   {"witness", json_of(network, ruling.witness, quote)}});
  return finish(network, notes_of(rulings), status_of(rulings), "policies", std::move(all));
}

std::string to_json(const Network& network, const Differences& differences) {
  static constexpr const char* kinds[]{"only-before", "only-after", "rewritten"};
  Json all = Json::array();
  for (const Difference& each : differences.differences)
    all.push_back({{"kind", kinds[static_cast<size_t>(each.kind)]},
                   {"from", each.from},
                   {"to", each.to},
                   {"example", json_of(each.example)},
                   {"packets", json_of(each.packets)}});
  return finish(network, differences, status_of(differences), "differences", std::move(all));
}

} // namespace clew::net
