#include "analysis/stability/trace_file.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/text.h"
#include "formats/compact_trace.h"
#include "loader/text_file.h"
#include "memory/page.h"

#include <filesystem>

namespace clew::tracing {
namespace {

constexpr uint64_t longest_instruction = 15;

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::string_view bare(std::string_view line) { return trimmed(line.substr(0, line.find_first_of("\r\n"))); }

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) != 0;
}

/// By the names of x86, ARM and their like. Other jumps show by where they go.
Transfer kind_of(std::string_view opcode) {
  if (opcode.starts_with("call") || is_among(opcode, {"bl", "blr", "blx", "jal", "jalr", "brasl"}))
    return Transfer::Call;
  if (opcode.starts_with("ret")) return Transfer::Return;
  if (is_among(opcode, {"jmp", "jmp_short", "b", "j"})) return Transfer::Jump;
  const bool is_arithmetic = std::ranges::any_of(std::array{"bt", "bs", "bic", "bf", "blend", "bz", "bex"},
                                                 [&](const char* stem) { return opcode.starts_with(stem); });
  return opcode.starts_with('j') || opcode.starts_with("loop") ||
                 (opcode.starts_with('b') && !is_arithmetic) ||
                 is_among(opcode, {"cbz", "cbnz", "tbz", "tbnz"})
             ? Transfer::Branch
             : Transfer::Onward;
}

} // namespace

TraceFile::TraceFile(const std::string& path, const CompareOptions& wanted, const StopFlag& stop)
    : start_(wanted.start), end_(wanted.end) {
  InputStream file(path);
  // Pages that are never written cost nothing, whereas growing would hold two copies.
  if (std::error_code error; std::filesystem::is_regular_file(path, error))
    flow_.reserve(std::min<uint64_t>(std::filesystem::file_size(path, error) / 12, 1 << 27));
  is_compact_trace(file) ? read_compact(file, stop) : read_text(file, stop);
  if (instructions == 0 && !stop.raised()) throw UserError("{} has no instruction", escaped(path));
  flow_.push_back(jump_between(last_, 0));
}

std::optional<uint32_t> TraceFile::instruction_in(std::string_view line) {
  const size_t comma = line.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  const std::optional<uint64_t> address = number_in(in_lower_case(trimmed(line.substr(0, comma))), 16);
  const std::string opcode = in_lower_case(bare(line.substr(comma + 1)));
  if (address.value_or(0) == 0 || opcode.empty()) return std::nullopt;
  const auto [entry, is_new] = by_address_.try_emplace(*address, code_.size());
  if (is_new) code_.push_back({*address, "", opcode, kind_of(opcode)});
  code_[entry->second].line = line;
  return entry->second;
}

uint32_t TraceFile::jump_between(uint32_t from, uint32_t to) {
  const auto [entry, is_new] = jump_numbers_.try_emplace(uint64_t{from} << 32 | to, jumps_.size());
  if (is_new) jumps_.emplace_back(from, to);
  return entry->second;
}

void TraceFile::go_to(uint32_t next) {
  Instruction& last = code_[last_];
  if (last.recent[0].to != next) std::swap(last.recent[0], last.recent[1]);
  if (last.recent[0].to != next) {
    const auto is_like = [](std::optional<uint64_t> mark, uint64_t address) {
      return mark && offset_in_page(*mark) == offset_in_page(address);
    };
    const uint64_t address = code_[next].address;
    const bool is_onward = last.kind == Transfer::Onward &&
                           address - last.address - 1 < longest_instruction &&
                           (last.onward == none || last.onward == next) && !is_like(start_, address) &&
                           !is_like(end_, last.address);
    if (is_onward) last.onward = next;
    last.recent[0] = {next, is_onward ? none : jump_between(last_, next)};
  }
  if (last.recent[0].jump != none) flow_.push_back(last.recent[0].jump);
  last_ = next;
  ++instructions;
}

/// Most lines are one that has followed the last before, and so need no parsing.
bool TraceFile::read_known_line(std::string_view text, size_t& used) {
  for (const Step& step : code_[last_].recent)
    if (step.to != none && text.substr(used).starts_with(code_[step.to].line)) {
      used += code_[step.to].line.size();
      return go_to(step.to), true;
    }
  return false;
}

void TraceFile::read_text(InputStream& file, const StopFlag& stop) {
  const std::string name = escaped(file.path());
  lines_of(file.ahead().substr(0, 4), file.path()); // It refuses UTF-16.
  if (file.ahead().starts_with("\xef\xbb\xbf")) file.skip(3);
  uint64_t other_lines = 0;
  const auto line_number = [&] { return instructions + other_lines + 1; };
  do {
    const std::string_view text = file.ahead();
    size_t used = 0;
    while (true) {
      if (read_known_line(text, used)) continue;
      const size_t end = text.find('\n', used);
      if (end == std::string_view::npos) break;
      const std::string_view line = text.substr(used, end + 1 - used);
      used = end + 1;
      if (const std::optional<uint32_t> next = instruction_in(line))
        go_to(*next);
      else if (bare(line).empty() || in_lower_case(bare(line)).starts_with("format:"))
        ++other_lines;
      else
        throw UserError("line {} of {} is not an address, a comma and an opcode: \"{}\"", line_number(), name,
                        escaped(bare(line).substr(0, 60)));
    }
    file.skip(used);
  } while (!stop.raised() && file.read_more());

  const std::string_view rest = bare(file.ahead());
  if (stop.raised() || rest.empty()) return;
  if (file.ahead().find('\r') < file.ahead().find_last_not_of('\r'))
    throw UserError("line {} of {} ends in a carriage return, with no line feed", line_number(), name);
  if (rest.size() > 100)
    throw UserError("line {} of {} is not an address, a comma and an opcode", line_number(), name);
  // Without its end, a line is known to be whole only if it has come before.
  const size_t known = code_.size();
  if (const std::optional<uint32_t> next = instruction_in(rest);
      next && *next < known && in_lower_case(rest).ends_with(code_[*next].opcode))
    return go_to(*next);
  notes.push_back(fmt::format("line {} of {} is cut off, and is left out", line_number(), name));
}

void TraceFile::read_compact(InputStream& file, const StopFlag& stop) {
  CodeTable table;
  std::vector<std::vector<uint32_t>> of_piece;
  read_compact_trace(file, table, [&](std::span<const uint32_t> pieces) {
    while (of_piece.size() < table.pieces.size()) {
      const uint32_t piece = of_piece.size();
      std::vector<uint32_t>& listed = of_piece.emplace_back();
      for (const std::string_view line : lines_of(table.instrace_of(piece), ""))
        if (const std::optional<uint32_t> found = instruction_in(line)) listed.push_back(*found);
      if (!listed.empty() && table.pieces[piece].end != Transfer::Onward)
        code_[listed.back()].kind = table.pieces[piece].end;
    }
    for (const uint32_t piece : pieces)
      for (const uint32_t next : of_piece[piece]) go_to(next);
    return !stop.raised();
  });
}

uint64_t TraceFile::fingerprint(const Instruction& instruction) const {
  const uint64_t length =
      instruction.onward == none ? 0 : code_[instruction.onward].address - instruction.address;
  return mix(std::hash<std::string>()(instruction.opcode), offset_in_page(instruction.address) << 4 | length);
}

/// A module moves by whole pages. So each instruction votes for the distances to its lookalikes, and a page
/// moves as most of it says, or else as its neighbour does.
void TraceFile::move_onto(const TraceFile& other) {
  std::unordered_multimap<uint64_t, uint64_t> lookalikes;
  for (const Instruction& one : std::span(other.code_).subspan(1))
    lookalikes.emplace(other.fingerprint(one), one.address);
  struct Page {
    size_t size = 0;
    std::map<uint64_t, size_t> votes;
  };
  std::map<uint64_t, Page> pages;
  std::map<uint64_t, size_t> all_votes;
  for (const Instruction& one : std::span(code_).subspan(1)) {
    Page& page = pages[page_of(one.address)];
    ++page.size;
    for (auto [alike, end] = lookalikes.equal_range(fingerprint(one)); alike != end; ++alike)
      ++page.votes[alike->second - one.address], ++all_votes[alike->second - one.address];
  }
  std::map<uint64_t, uint64_t> distances;
  for (const auto& [address, page] : pages) {
    std::pair<size_t, size_t> best;
    for (const auto& [distance, votes] : page.votes)
      if (const std::pair score(votes, all_votes[distance]);
          3 * votes > page.size && score.second > 2 && score > best)
        best = score, distances[address] = distance;
  }
  if (distances.empty()) return;
  by_address_.clear();
  for (uint32_t number = 1; number < code_.size(); ++number) {
    const uint64_t page = page_of(code_[number].address);
    auto nearest = distances.lower_bound(page);
    if (nearest == distances.end() ||
        (nearest != distances.begin() && page - std::prev(nearest)->first < nearest->first - page))
      --nearest;
    by_address_[code_[number].address += nearest->second] = number;
  }
}

/// In a trace of one module, the stub that leads to another seems to jump to the return address.
void TraceFile::find_stubs() {
  std::set<uint64_t> calls, returns;
  std::vector<bool> is_inside(code_.size());
  for (const Instruction& one : code_) {
    if (one.kind == Transfer::Call) calls.insert(one.address);
    if (one.onward != none && !one.opcode.starts_with("endbr") && one.opcode != "push")
      is_inside[one.onward] = true;
  }
  for (const auto& [from, to] : jumps_)
    if (code_[from].kind == Transfer::Return) returns.insert(code_[to].address);
  for (const auto& [from, to] : jumps_) {
    const uint64_t target = code_[to].address;
    const auto call = calls.lower_bound(target - longest_plain_call);
    if (code_[from].opcode.starts_with("jmp") && !is_inside[from] && call != calls.end() && *call < target &&
        !returns.contains(target))
      code_[from].kind = Transfer::Return;
  }
}

Flow TraceFile::take_flow(EdgeTable& edges) {
  find_stubs();
  std::vector<uint32_t> numbers;
  numbers.reserve(jumps_.size());
  for (const auto& [from, to] : jumps_)
    numbers.push_back(edges.number(code_[from].address, code_[to].address, code_[from].kind, true, to != 0));
  for (uint32_t& edge : flow_) edge = numbers[edge];
  return std::move(flow_);
}

std::vector<CodeLine> TraceFile::list(Stretch stretch) const {
  std::vector<CodeLine> lines;
  const auto first = by_address_.find(stretch.first);
  for (uint32_t at = first == by_address_.end() ? none : first->second;
       at != none && code_[at].address <= stretch.last; at = code_[at].onward)
    lines.push_back({code_[at].address, escaped(code_[at].opcode)});
  return lines;
}

std::vector<uint64_t> TraceFile::namesakes_of(uint64_t address) const {
  std::set<uint64_t> found;
  for (const auto& [from, to] : jumps_)
    if (code_[from].kind != Transfer::Onward && to != 0 &&
        offset_in_page(code_[to].address) == offset_in_page(address))
      found.insert(code_[to].address);
  return {found.begin(), found.end()};
}

} // namespace clew::tracing
