#include "analysis/explore/coverage_log.h"

#include "loader/disassembly.h"

#include <filesystem>
#include <fmt/core.h>

namespace clew {

/// For each byte of a module's code, about how many tests ran it: the most of any block that holds it.
class CoverageLog::Counts {
public:
  void add(uint64_t start, uint64_t size, uint32_t tests) {
    for (uint64_t at = start; at < start + size; ++at) bytes_[at] = std::max(bytes_[at], tests);
  }
  uint32_t most(uint64_t start, uint64_t end) const {
    uint32_t found = 0;
    for (auto byte = bytes_.lower_bound(start); byte != bytes_.end() && byte->first < end; ++byte)
      found = std::max(found, byte->second);
    return found;
  }

private:
  std::map<uint64_t, uint32_t> bytes_;
};

bool CoverageLog::is_settled(uint64_t edge) const {
  constexpr uint8_t most_attempts = 3;
  const auto found = edges_.find(edge);
  return found != edges_.end() && (found->second.is_covered || found->second.attempts >= most_attempts);
}

size_t CoverageLog::count_new(const Trial& trial) const {
  return std::ranges::count_if(trial.edges, [&](Edge edge) {
    const auto found = edges_.find(edge.key());
    return found == edges_.end() || !found->second.is_covered;
  });
}

void CoverageLog::add(const Trial& trial, size_t test) {
  for (const Edge edge : trial.edges) covered_ += !std::exchange(edges_[edge.key()].is_covered, true);
  for (const auto& [address, size] : trial.blocks) {
    BlockRecord& block = blocks_[address];
    block = {std::max(block.size, size), block.tests + 1};
  }
  add_route(trial.route, test);
}

void CoverageLog::add_route(std::span<const Edge> route, size_t test) {
  constexpr size_t longest_branch = 1 << 12;
  size_t node = 0;
  while (!route.empty()) {
    const auto child =
        std::ranges::find(nodes_[node].children, route[0], [&](size_t one) { return nodes_[one].route[0]; });
    if (child == nodes_[node].children.end()) {
      nodes_[node].children.push_back(nodes_.size());
      route = route.first(node == 0 && nodes_.size() == 1 ? route.size()
                                                          : std::min(route.size(), longest_branch));
      nodes_.push_back({{route.begin(), route.end()}, {}, {test}});
      return;
    }
    Node& next = nodes_[node = *child];
    const size_t shared = std::ranges::mismatch(route, next.route).in1 - route.begin();
    route = route.subspan(shared);
    if (shared == next.route.size()) continue;
    Node rest{{next.route.begin() + shared, next.route.end()},
              std::exchange(next.children, {nodes_.size()}),
              std::exchange(next.tests, {})};
    next.route.resize(shared);
    nodes_.push_back(std::move(rest));
  }
  nodes_[node].tests.push_back(test);
}

std::string CoverageLog::describe(uint64_t pc) const {
  const auto module =
      std::ranges::find_if(code_.own_modules(), [&](const Module& one) { return one.holds(pc); });
  return module == code_.own_modules().end() ? "a library" : engine_.places.describe({pc, *module});
}

std::vector<PathNode> CoverageLog::tree() const {
  std::vector<PathNode> tree;
  tree.reserve(nodes_.size());
  for (const Node& node : nodes_)
    tree.push_back({node.route.empty() ? "" : describe(node.route[0].from),
                    node.route.empty() ? "" : describe(node.route[0].to), node.children, node.tests});
  return tree;
}

/// Each function that has run, or without symbols each stretch of code.
void CoverageLog::list_code(const Module& module, const Counts& counts, CoverageReport& report) const {
  constexpr uint64_t widest_gap = 128, most_bytes = 1 << 18;
  const Arch& arch = engine_.platform->arch();
  struct Stretch {
    uint64_t start, end, mode;
  };
  std::vector<Stretch> stretches;
  for (const auto& [pc, block] : blocks_) {
    const uint64_t start = arch.code_address(pc) - module.bias, mode = pc & arch.mode_bit();
    if (!module.holds(pc) || module.image->line_at(start)) continue;
    const std::optional<Symbol> symbol = module.image->symbol_at(start);
    const bool is_function = symbol && symbol->size != 0;
    if (stretches.empty() || start >= stretches.back().end + (is_function ? 0 : widest_gap))
      stretches.push_back({is_function ? symbol->address : start,
                           is_function ? symbol->address + symbol->size : start, mode});
    stretches.back().end = std::max(stretches.back().end, start + block.size);
  }
  uint64_t listed = 0;
  for (const auto [start, end, mode] : stretches) {
    if ((listed += end - start) > most_bytes) return;
    const std::span<const uint8_t> code = module.image->bytes_at(start);
    const uint64_t shown = engine_.places.shown({start + module.bias, module});
    CoverageReport::Listing& listing = report.listings.emplace_back();
    listing.title = describe(start + module.bias);
    for (Disassembled& instruction :
         disassemble(arch, shown | mode, code.first(std::min<uint64_t>(code.size(), end - start)))) {
      const uint64_t address = instruction.address - shown + start;
      listing.instructions.push_back(
          {instruction.address, std::move(instruction.text), counts.most(address, address + 1)});
    }
  }
}

CoverageReport CoverageLog::report() const {
  CoverageReport report{.edges = covered_};
  std::map<std::string_view, std::map<unsigned, uint32_t>> files;
  for (const Module& module : code_.own_modules()) {
    const ImageLayout& layout = module.image->layout();
    const std::string& path = module.image->file()->path();
    CoverageReport::Module covered{
        path.empty() ? module.image->name() : std::filesystem::absolute(path).lexically_normal().native(),
        module.bias + page_of(layout.start), module.bias + layout.end, module.bias + layout.entry};
    Counts counts;
    for (const auto& [pc, block] : blocks_) {
      if (!module.holds(pc)) continue;
      const uint64_t start = engine_.platform->arch().code_address(pc);
      covered.blocks.push_back({static_cast<uint32_t>(start - covered.start), block.size});
      counts.add(start - module.bias, block.size, block.tests);
    }
    report.modules.push_back(std::move(covered));
    const std::vector<LineRun> lines = module.image->line_runs();
    const bool is_used = module.is_program || std::ranges::any_of(lines, [&](const LineRun& run) {
                           return counts.most(run.start, run.end) != 0;
                         });
    for (const LineRun& run : lines) {
      if (!is_used || !code_.is_program(run.start + module.bias)) continue;
      uint32_t& runs = files[run.file][run.line];
      runs = std::max(runs, counts.most(run.start, run.end));
    }
    list_code(module, counts, report);
  }
  for (const auto& [path, lines] : files) {
    CoverageReport::Source& source = report.sources.emplace_back();
    source.path = path;
    for (const auto& [number, runs] : lines) source.lines.push_back({number, runs});
  }
  return report;
}

} // namespace clew
