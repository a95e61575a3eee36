#include "net/text/capture.h"

#include "base/files.h"
#include "base/text.h"

#include <algorithm>
#include <array>
#include <optional>

namespace clew::net {
namespace {

using std::string_view;
constexpr size_t none = string_view::npos;

string_view without_end_space(string_view text) { return text.substr(0, text.find_last_not_of(" \t") + 1); }

string_view first_word(string_view text) { return text.substr(0, text.find(' ')); }

bool is_plain(string_view text) {
  unsigned char odd = 0;
  for (const unsigned char byte : text) odd |= !is_printable(byte) && byte != '\t';
  return !odd && text.find("More") == none;
}

/// The length of the escape sequence that `text` starts with.
size_t escape_length(string_view text) {
  if (text.starts_with("\033]")) return std::min(text.find('\a'), text.size() - 1) + 1;
  if (!text.starts_with("\033[")) return text.starts_with("\033(") ? 3 : 2;
  size_t end = 2;
  while (end < text.size() && text[end] < '@') ++end;
  return end + 1;
}

/// What follows a pager's prompts and the characters that wiped them out.
string_view after_pager(string_view text) {
  constexpr std::array<string_view, 3> markers = {"--More--", "<--- More --->", "-- More --"};
  for (;;) {
    const string_view start = text.substr(std::min(text.find_first_not_of(" \r\b"), text.size()));
    const auto marker =
        std::ranges::find_if(markers, [&](string_view one) { return start.starts_with(one); });
    if (marker == markers.end()) return text;
    text = start.substr(marker->size());
    if (text.starts_with('(')) text.remove_prefix(text.find(')') + 1);
    size_t wiped = 0, end = 0;
    while (end < text.size()) {
      if (text[end] == '\b' || text[end] == '\r')
        wiped = ++end;
      else if (text.substr(end).starts_with("^H"))
        wiped = end += 2;
      else if (text[end] == ' ')
        ++end;
      else
        break;
    }
    // Copying from a terminal loses the backspaces, and leaves the spaces that covered the prompt.
    const size_t cover = marker->size() + marker->starts_with('-');
    text.remove_prefix(wiped ? wiped : end >= cover ? cover : std::min<size_t>(end, 1));
  }
}

/// The line as the terminal showed it.
std::string as_shown(string_view raw) {
  std::string visible;
  while (!raw.empty()) {
    size_t length = 1;
    if (raw[0] == '\033')
      length = escape_length(raw);
    else if (raw.starts_with("\xEF\xBB\xBF"))
      length = 3;
    else if (raw.starts_with("\xC2\xA0"))
      length = 2, visible += ' ';
    else if (raw[0] != '\a' && raw[0] != '\f' && raw[0] != '\x1a')
      visible += raw[0];
    raw.remove_prefix(std::min(length, raw.size()));
  }
  std::string shown;
  size_t column = 0;
  for (const char byte : after_pager(visible)) {
    if (byte == '\r')
      column = 0;
    else if (byte == '\b')
      column -= column > 0;
    else
      shown.replace(column++, 1, 1, byte);
  }
  return shown;
}

struct Prompt {
  string_view host, command;
  bool configures = false;
};

bool is_one_of(string_view word, std::initializer_list<string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// `core1#show run`, `fw/admin(config)# ...`, `core1>enable`, `me@gw:~$ ip route`, `[me@gw ~]# ...`, `$ ...`
std::optional<Prompt> prompt_in(string_view text) {
  int spaces = 0; // After a user's name, they may set off the folder.
  const bool has_user = first_word(text).find('@') != none;
  const auto* sign = std::find_if(text.begin(), text.end(), [&](char c) {
    if (c == ' ' && has_user) return ++spaces > 2;
    return c == '#' || c == '$' || c == '>' || c == ' ';
  });
  if (sign == text.end() || *sign == ' ') return {};
  const string_view before(text.begin(), sign), command = trimmed({sign + 1, text.end()});
  if (before.empty()) {
    // "# " also starts comments, so it counts only before a command whose output can be imported.
    const bool typed = is_one_of(first_word(command), {"iptables-save", "ip6tables-save", "sudo"}) ||
                       is_one_of(command, {"ip a", "ip addr", "ip r", "ip route", "ip -6 route", "ip rule"});
    if (typed || text == "$" || text.starts_with("$ ")) return Prompt{{}, command};
    return {};
  }
  if (const size_t at = before.find('@');
      at != none && *sign != '>' && (sign + 1 == text.end() || sign[1] == ' ')) {
    const string_view host = before.substr(at + 1);
    return Prompt{host.substr(0, host.find_first_of(": ]")), command};
  }
  const string_view host = before.substr(0, before.find_first_of("/("));
  const auto in_name = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_' || c == '.'; };
  if (*sign == '$' || host.empty() || host.back() == '-' || !std::all_of(host.begin(), host.end(), in_name))
    return {};
  if (before.find('(') != none && before.find("(config") == none) return {};
  const bool configures = before.find("(config") != none && !command.starts_with("do ") &&
                          !is_one_of(first_word(command), {"sh", "sho", "show"});
  return Prompt{host, command.substr(command.starts_with("do ") ? 3 : 0), configures};
}

/// How many lines a banner that starts at `lines[at]` takes; 0 if none starts there.
size_t banner_length(const std::vector<Line>& lines, size_t at, bool delimited) {
  string_view text = lines[at].text;
  if (!text.starts_with("banner ")) return 0;
  text = trimmed(text.substr(7));
  text = trimmed(text.substr(first_word(text).size()));
  if (!delimited || text.empty()) return 1;
  const string_view delimiter = text.substr(0, text.starts_with("^C") ? 2 : 1);
  if (text.find(delimiter, delimiter.size()) != none) return 1;
  for (size_t end = at + 1; end < lines.size(); ++end)
    if (lines[end].text.find(delimiter) != none) return end - at + 1;
  return 1;
}

} // namespace

Capture::Capture(const std::string& path) : Capture(path, read_file(path)) {}

Capture::Capture(std::string path, std::string contents)
    : path_(std::move(path)), contents_(std::move(contents)) {
  if (contents_.find('\0') != none) std::erase(contents_, '\0');
  string_view rest = contents_;
  if (rest.starts_with("\xFF\xFE") || rest.starts_with("\xFE\xFF")) rest.remove_prefix(2);
  const char line_end = rest.find('\n') == none ? '\r' : '\n';

  std::vector<Line> lines;
  lines.reserve(std::ranges::count(rest, line_end) + 1);
  bool is_firewall = false; // An ASA repeats "banner" on each line, and has no delimiter.
  for (uint32_t number = 1; !rest.empty(); ++number) {
    string_view text = rest.substr(0, rest.find(line_end));
    rest.remove_prefix(std::min(text.size() + 1, rest.size()));
    while (text.ends_with('\r')) text.remove_suffix(1);
    if (!is_plain(text)) text = rewritten_.emplace_back(as_shown(text));
    const Line line{without_end_space(text), number, uint32_t(text.size())};
    if (!line.text.empty() && !text.starts_with("[sudo] password")) lines.push_back(line);
    is_firewall |= text.starts_with(" nameif ") || text.starts_with("ASA Version");
  }

  sections_.emplace_back().lines.reserve(lines.size());
  for (size_t at = 0; at < lines.size(); ++at) {
    Line line = lines[at];
    if (const size_t length = banner_length(lines, at, !is_firewall)) {
      at += length - 1;
    } else if (const auto prompt = prompt_in(line.text); prompt && !prompt->configures) {
      sections_.push_back({std::string(prompt->host), std::string(prompt->command)});
    } else {
      if (prompt) line.text = prompt->command;
      if (!line.text.empty()) sections_.back().lines.push_back(line);
    }
  }
  std::erase_if(sections_, [](const Section& section) { return section.lines.empty(); });
}

void Capture::unwrap(Section& section, const std::function<bool(string_view)>& starts_statement) {
  std::vector<Line>& lines = section.lines;
  size_t margin = 0;
  for (const Line& line : lines) margin = std::max<size_t>(margin, line.width);
  if (margin < 60) return;
  std::vector<bool> continues(lines.size());
  size_t breaks = 0, at_margin = 0;
  bool between_words = false;
  for (size_t at = 1; at < lines.size(); ++at) {
    const Line &before = lines[at - 1], &line = lines[at];
    if (before.width + 1 + first_word(line.text).size() <= margin || line.number != before.number + 1 ||
        starts_statement(line.text))
      continue;
    continues[at] = true;
    ++breaks;
    at_margin += before.width == margin;
    between_words |= before.width + 1 < margin;
  }
  // Every file has a longest line. Only a usual width, or several breaks at it, shows a margin.
  if (!breaks || (margin > 80 && margin != 132 && at_margin < 2)) return;

  size_t kept = 0;
  for (size_t at = 0; at < lines.size();) {
    Line line = lines[at];
    if (++at < lines.size() && continues[at]) {
      std::string& joined = rewritten_.emplace_back(line.text);
      for (; at < lines.size() && continues[at]; ++at) {
        if (between_words || lines[at - 1].text.size() < margin) joined += ' ';
        joined += lines[at].text;
      }
      line.text = joined;
    }
    lines[kept++] = line;
  }
  lines.resize(kept);
}

string_view trimmed(string_view text) {
  return without_end_space(text.substr(std::min(text.find_first_not_of(" \t"), text.size())));
}

std::string text_of(const Section& section) {
  std::string text;
  uint32_t number = 1;
  for (const Line& line : section.lines) {
    text.append(line.number - number, '\n').append(line.text);
    number = line.number;
  }
  return text + '\n';
}

std::string full_interface_name(string_view name) {
  // Where a short form fits several kinds, Cisco means the first of them here.
  static constexpr string_view kinds[] = {"GigabitEthernet",
                                          "FastEthernet",
                                          "TenGigabitEthernet",
                                          "TwoGigabitEthernet",
                                          "TwentyFiveGigE",
                                          "FortyGigabitEthernet",
                                          "FiveGigabitEthernet",
                                          "HundredGigE",
                                          "Ethernet",
                                          "Port-channel",
                                          "Vlan",
                                          "Loopback",
                                          "Tunnel",
                                          "Serial",
                                          "Null",
                                          "Management",
                                          "Redundant",
                                          "BVI",
                                          "Dialer",
                                          "Multilink",
                                          "POS",
                                          "ATM"};
  const size_t digit = name.find_first_of("0123456789");
  const string_view kind = trimmed(name.substr(0, digit));
  if (digit == none || kind.empty()) return std::string(name);
  const auto same = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
  for (const string_view full : kinds)
    if (kind.size() <= full.size() && std::equal(kind.begin(), kind.end(), full.begin(), same))
      return std::string(full).append(name.substr(digit));
  return std::string(name);
}

} // namespace clew::net
