#include "net/import/click/router.h"

#include "net/import/click/click.h"
#include "net/import/click/tokens.h"
#include "net/models/neighbours.h"

#include <algorithm>
#include <filesystem>
#include <fmt/core.h>

namespace clew::net {
namespace click {
namespace {

using std::string_view;

const Model* model_of(string_view kind) {
  for (const auto* models :
       {&flow_models(), &header_models(), &rewriter_models(), &device_models(), &tcp_models()})
    for (const Model& model : *models)
      if (is_among(kind, model.kinds)) return &model;
  return nullptr;
}

string_view keyword_of(string_view argument) {
  const size_t end = argument.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
  return end != argument.npos && end > 0 && std::isupper(uint8_t(argument[0])) &&
                 std::isspace(uint8_t(argument[end]))
             ? argument.substr(0, end)
             : "";
}

/// "a/b/" for "a/b/c", then "a/", then "".
std::vector<std::string> scopes_of(const Element& element) {
  std::vector<std::string> scopes;
  for (size_t end = element.name.size(); end-- > 0;)
    if (element.name[end] == '/') scopes.push_back(element.name.substr(0, end + 1));
  scopes.emplace_back();
  return scopes;
}

/// Click also reads "18.26.4/24" and "0/0".
std::optional<Prefix> literal_prefix(string_view word) {
  const size_t slash = std::min(word.find('/'), word.size());
  std::string address(word.substr(0, slash));
  while (slash < word.size() && address.find(':') == address.npos &&
         std::count(address.begin(), address.end(), '.') < 3)
    address += ".0";
  const std::optional<Wide> mask = slash < word.size() ? parse_ipv4(word.substr(slash + 1)) : std::nullopt;
  return parse_prefix(address +
                      (mask ? '/' + std::to_string(length_of_mask(*mask)) : std::string(word.substr(slash))));
}

} // namespace

const Field& destination(const Family& family) {
  static const Field v4 = local("_dst_ip", 32, Notation::Ipv4), v6 = local("_dst_ip6", 128, Notation::Ipv6);
  return family.width == 32 ? v4 : v6;
}

Wide integer_in(string_view word, unsigned width) {
  if (word.size() < 2 || word[0] != '0' || word.size() > 12 ||
      word.find_first_not_of("01234567") != word.npos)
    return number_in(word, width);
  return number_in(std::to_string(std::stoull(std::string(word), nullptr, 8)), width);
}

Code Visit::out(unsigned port, Position next) const {
  std::vector<Code> arms;
  for (auto [link, end] = element.outputs.equal_range(port); link != end; ++link)
    arms.push_back(router.enter(link->second, next));
  // Only a pull output has several, and whichever asks first gets the packet.
  return arms.empty() ? fail(fmt::format("{} drops it", element.kind)) : one_of(arms);
}

Code Visit::any_output(string_view why, Position next) const {
  router.import.assume(source, fmt::format("{} cannot be known, so each output counts", why));
  std::vector<Code> arms{out(0, next)};
  for (const auto& [port, end] : element.outputs)
    if (port != 0) arms.push_back(out(port, next));
  return one_of(arms);
}

Code Visit::on(const Family& family, Code code) const {
  const Code refusal = fail(fmt::format("{} needs an {} packet", element.kind, family.name));
  return position == bare ? refusal : branch(family.is(), std::move(code), refusal);
}

Expr Visit::unknown(string_view what) const { return router.import.unknown(source, what); }

std::optional<std::string> Visit::find(size_t index, string_view keyword) const {
  for (const std::string& given : element.arguments)
    if (!keyword.empty() && keyword_of(given) == keyword)
      return given.substr(given.find_first_not_of(" \t\n", keyword.size()));
  if (index >= element.arguments.size() || !keyword_of(element.arguments[index]).empty()) return {};
  return element.arguments[index];
}

std::string Visit::argument(size_t index, string_view keyword) const {
  if (const auto found = find(index, keyword)) return *found;
  refuse(fmt::format("argument {} is missing", index + 1));
}

bool Visit::flag(size_t index, string_view keyword, bool otherwise) const {
  const auto found = find(index, keyword);
  if (found && !is_among(*found, "true yes 1 false no 0")) refuse_word(*found, "true or false");
  return found ? is_among(*found, "true yes 1") : otherwise;
}

Wide Visit::number(size_t index, string_view keyword, unsigned width) const {
  return integer_in(argument(index, keyword), width);
}

Router::Router(Import& import, std::vector<Element> all) : import(import), elements(std::move(all)) {
  for (const Element& element : elements) {
    for (size_t index = 0; index < element.arguments.size() && element.kind == "AddressInfo"; ++index) {
      const std::vector<std::string> words = words_of(element.arguments[index]);
      if (words.empty()) continue;
      std::vector<std::string>& known = names_[scopes_of(element)[0] + words[0]];
      known.insert(known.end(), words.begin() + 1, words.end());
    }
  }
}

Source Router::source_of(const Element& element) {
  if (!files_.contains(element.file)) files_[element.file] = import.network.add_file(element.file);
  return {files_[element.file], element.line};
}

const Element* Router::named(const Element& user, string_view name) const {
  for (const std::string& scope : scopes_of(user))
    for (const Element& element : elements)
      if (element.name == scope + std::string(name)) return &element;
  return nullptr;
}

std::vector<std::string> Router::meanings(const Element& user, string_view word) const {
  for (const std::string& scope : scopes_of(user))
    if (const auto known = names_.find(scope + std::string(word.substr(0, word.find(':'))));
        known != names_.end())
      return known->second;
  return {std::string(word)};
}

std::optional<Prefix> Router::find_prefix(const Element& user, string_view word, unsigned width,
                                          bool is_network) const {
  if (const auto literal = literal_prefix(word)) return literal->width == width ? literal : std::nullopt;
  if (const size_t slash = word.find('/'); slash != word.npos) {
    const auto base = find_prefix(user, word.substr(0, slash), width);
    return base ? literal_prefix(to_text(base->address, family_of(width).src.notation) +
                                 std::string(word.substr(slash)))
                : base;
  }
  const string_view suffix = word.substr(std::min(word.find(':'), word.size()));
  is_network |= suffix.ends_with("net") || suffix == ":bcast";
  std::optional<Prefix> best;
  for (const std::string& meaning : meanings(user, word)) {
    const std::optional<Prefix> prefix = literal_prefix(meaning);
    if (prefix && prefix->width == width && (!best || (prefix->length < width) == is_network)) best = prefix;
  }
  if (!best || suffix == ":gw") return {};
  if (suffix == ":bcast") return Prefix{range_of(*best).high};
  return is_network ? *best : Prefix{best->address, width, width};
}

Prefix Router::prefix(const Visit& visit, string_view word, unsigned width, bool is_network) const {
  if (const auto found = find_prefix(visit.element, word, width, is_network)) return *found;
  refuse_word(word, "an address, or a name that AddressInfo gives to one");
}

Expr Router::of_machine(const Visit& visit, string_view word, const Field& like) {
  for (const std::string& meaning : meanings(visit.element, word)) {
    const string_view name = string_view(meaning).substr(0, meaning.find(':'));
    const auto is_it = [&](const Element& element) {
      return element.kind.ends_with("Device") && port_name(element) == name;
    };
    if (std::none_of(elements.begin(), elements.end(), is_it)) continue;
    import.assume(visit.source, "an address that Click takes from one of its machine's devices may be any");
    return symbolic(like.width, "address of " + meaning, like.notation);
  }
  refuse_word(word, "an address, or a name that AddressInfo gives to one");
}

Expr Router::address(const Visit& visit, string_view word, const Family& family) {
  const auto found = find_prefix(visit.element, word, family.width);
  return found ? sized(found->address, family.width) : of_machine(visit, word, family.src);
}

std::optional<Wide> Router::find_mac(const Element& user, string_view word) const {
  if (const auto literal = parse_mac(word)) return literal;
  for (const std::string& meaning : meanings(user, word))
    if (const auto found = parse_mac(meaning)) return found;
  return {};
}

Expr Router::mac(const Visit& visit, string_view word) {
  const auto found = find_mac(visit.element, word);
  return found ? sized(*found, 48) : of_machine(visit, word, eth::src);
}

Code Router::enter(Endpoint endpoint, Position position) {
  Code& entry = entries_[{endpoint, position}];
  if (entry) return entry;
  if (position > 2000) refuse("a cycle strips ever more bytes");
  const PortId port = import.network.port(
      box_, fmt::format("{}[{}]+{}", elements[endpoint.element].name, endpoint.port, position));
  import.network.ports[port].is_internal = true;
  waiting_.emplace_back(endpoint, position, port);
  return entry = jump(port);
}

Code Router::leave(const Element& element) {
  return block({discard({destination(ipv4()), destination(ipv6()), paint, needs_source}),
                send(import.network.port(box_, port_name(element)))});
}

/// A router takes what neighbours send to the addresses that it answers ARP for. A bridge takes all.
Code Router::arrival_check() const {
  std::vector<Range> own;
  for (const Element& element : elements)
    for (size_t index = 0; index < element.arguments.size() && element.kind == "ARPResponder"; ++index)
      for (const std::string& word : words_of(element.arguments[index]))
        if (const auto prefix = find_prefix(element, word, 32)) own.push_back(range_of(*prefix));
  return own.empty()
             ? nullptr
             : constrain(!exists(next_hop(ipv4())) || is_addressed(ipv4(), own), "for another station");
}

void Router::build(BoxId box) {
  box_ = box;
  Network& network = import.network;
  const Code annotate = block({assign(destination(ipv4()), 0), assign(destination(ipv6()), 0),
                               assign(paint, 0), assign(needs_source, 0)});
  const auto guarded = [&](const Element& element, const std::function<void(Source)>& work) {
    const auto read = [&] {
      try {
        work(source_of(element));
      } catch (const NotUnderstood& refusal) {
        if (refusal.why.find("'$") == std::string::npos) throw;
        refuse(refusal.why + "; give what Click's command line gives with define($NAME VALUE)");
      }
    };
    const bool is_anonymous = element.name.ends_with(element.kind);
    import.read(source_of(element), is_anonymous ? element.kind : element.name + " :: " + element.kind, read);
  };
  std::map<PortId, std::vector<Code>> starts;
  for (const Element& element : elements) {
    guarded(element, [&](Source source) {
      const Model* model = model_of(element.kind);
      if (!model) refuse("Clew has no model of this element");
      const auto calls_handler = [](string_view argument) { return keyword_of(argument).ends_with("_CALL"); };
      if (is_among(element.kind, "Script PokeHandlers ControlSocket DriverManager") ||
          std::ranges::any_of(element.arguments, calls_handler))
        import.assume(source, "no script or control socket changes a Click element's settings");
      if (!model->start) return;
      const Code code = at(source, model->start({*this, element, source, 0, at_ethernet}));
      starts[network.port(box_, port_name(element))].push_back(
          block({element.kind.ends_with("Device") ? arrival_check() : nullptr, annotate, code}));
    });
  }
  for (const auto& [port, arms] : starts) network.ports[port].input = arms.size() == 1 ? arms[0] : fork(arms);
  while (!waiting_.empty()) {
    const std::tuple<Endpoint, Position, PortId> next = waiting_.back();
    waiting_.pop_back();
    const Element& element = elements[std::get<0>(next).element];
    Code code = lose("the element is not understood");
    guarded(element, [&](Source source) {
      if (const Model* model = model_of(element.kind))
        code = at(source, model->arrive({*this, element, source, std::get<0>(next).port, std::get<1>(next)}));
    });
    network.ports[std::get<2>(next)].input = code;
  }
  // A device that no packet gets to is still a port.
  for (const Element& element : elements)
    if (is_among(element.kind, "ToDevice ToHost")) network.port(box_, port_name(element));
}

} // namespace click

bool is_click(const Text& text) {
  if (has_extension(text.file_name(), ".click")) return true;
  const auto has = [&](std::string_view part) {
    const std::vector<Line>& lines = text.section->lines;
    return std::any_of(lines.begin(), lines.begin() + std::min<size_t>(lines.size(), 2000),
                       [&](const Line& line) { return line.text.find(part) != line.text.npos; });
  };
  return has("->") && (has("FromDevice(") || has("ToDevice(") || has("elementclass "));
}

void import_click(Import& import, const std::vector<Text>& texts) {
  std::vector<std::vector<click::Element>> graphs;
  std::set<std::string> libraries;
  for (const Text& text : texts) {
    graphs.push_back(
        click::read_graph(text.capture->path(), text_of(*text.section),
                          [](std::string_view kind) { return click::model_of(kind) != nullptr; }));
    for (const click::Element& element : graphs.back())
      if (element.file != text.capture->path()) libraries.insert(element.file);
  }
  for (size_t index = 0; index < texts.size(); ++index) {
    const Text& text = texts[index];
    if (graphs[index].empty() || libraries.contains(text.capture->path())) continue;
    const std::string name = std::filesystem::path(text.file_name()).stem();
    click::Router(import, std::move(graphs[index]))
        .build(import.new_box(text.source(text.section->lines[0]), name, "click"));
  }
}

} // namespace clew::net
