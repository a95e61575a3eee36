#include "report/page.h"
#include "report/profile.h"
#include "report/text.h"

#include <fmt/format.h>

namespace clew {
namespace {

std::string ranges_markup(const Profile& profile) {
  std::string rows;
  for (const CostRange& range : profile.ranges) {
    const auto inputs = [](const MeasuredRun& run) { return html(inputs_text(run.launch)); };
    rows += fmt::format("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}</td><td>{}</td></tr>\n",
                        title_of(range.metric), grouped(range.best.costs[range.metric]),
                        grouped(range.worst.costs[range.metric]), standing_of(profile, range),
                        profile.is_concrete
                            ? ""
                            : fmt::format("<details{}><summary>inputs</summary>best:\n{}worst:\n{}</details>",
                                          range.metric == profile.metric ? " open" : "", inputs(range.best),
                                          inputs(range.worst)));
  }
  std::string markup =
      rows.empty()
          ? ""
          : fmt::format(
                "<table "
                "class=\"costs\"><tr><th></th><th>best</th><th>worst</th><th></th><th></th></tr>{}</table>",
                rows);
  if (const std::optional<MeasuredRun>& run = profile.unfinished)
    markup += fmt::format("<p>This input has not ended after {} instructions:</p><pre>{}</pre>",
                          grouped(run->costs[Event::Ir]), html(inputs_text(run->launch)));
  return markup + fmt::format("<p>Caches, as size, ways and line: {}</p>", hardware_text(profile.hardware));
}

std::string chart_of(const CostRange& range) {
  constexpr double left = 70, width = 640, top = 10, height = 140;
  const std::vector<Bucket> buckets = buckets_of(range);
  const uint64_t highest = std::ranges::max_element(buckets, {}, &Bucket::paths)->paths;
  const double step = width / static_cast<double>(buckets.size());
  std::string bars;
  for (double x = left; const auto [least, most, paths] : buckets) {
    // One path among thousands must still show, since it may be the worst.
    const double size = paths == 0 ? 0 : std::max(2.0, height * share_of(paths, highest) / 100);
    bars += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="#4184e4"><title>{} to {}: {} paths</title></rect>)",
        x, top + height - size, step - 1, size, grouped(least), grouped(most), grouped(paths));
    x += step;
  }
  return fmt::format(
      R"(<h4>Paths by their {0}</h4><svg viewBox="0 0 720 175" role="img" aria-label="Paths by their {0}">{1})"
      R"(<path d="M69 10V151H710" fill="none" stroke="#888"/><text x="62" y="20" text-anchor="end">{2}</text>)"
      R"(<text x="62" y="151" text-anchor="end">0</text><text x="70" y="168">{3}</text>)"
      R"(<text x="710" y="168" text-anchor="end">{4}</text></svg>)",
      title_of(range.metric), bars, grouped(highest), grouped(buckets.front().least),
      grouped(buckets.back().most));
}

class CodeTables {
public:
  explicit CodeTables(const Profile& profile)
      : metric_(profile.metric), metrics_(metrics_of(profile.hardware)) {}

  std::string functions(std::span<const HotCode::Function> listed, uint64_t total) const {
    std::string rows;
    for (const HotCode::Function& function : listed)
      rows +=
          row(function.costs, total,
              fmt::format("{} ({})", function.name, function.module.substr(function.module.rfind('/') + 1)));
    return table(rows);
  }

  std::string source(const HotCode::Function& function) const {
    std::map<std::pair<std::string, unsigned>, HotCode::Line> lines;
    for (const HotCode::Line& line : function.lines) {
      if (line.file.empty()) continue;
      if (const auto [known, is_new] = lines.try_emplace({line.file, line.line}, line); !is_new)
        known->second.costs += line.costs;
    }
    std::string rows;
    for (const auto& [place, line] : lines)
      rows +=
          row(line.costs, function.costs[metric_],
              fmt::format("{}:{:<4} {}", line.file.substr(line.file.rfind('/') + 1), line.line, line.source));
    return table(rows);
  }

  std::string listing(const HotCode::Function& function) const {
    constexpr size_t most = 400;
    std::vector<const HotCode::Line*> lines;
    lines.reserve(function.lines.size());
    for (const HotCode::Line& line : function.lines) lines.push_back(&line);
    std::ranges::stable_sort(lines, std::greater(),
                             [&](const HotCode::Line* line) { return line->costs[metric_]; });
    lines.resize(std::min(lines.size(), most));
    std::ranges::sort(lines);
    std::string rows;
    for (const HotCode::Line* line : lines)
      rows += row(line->costs, function.costs[metric_],
                  fmt::format("{:#x}  {}", line->address, line->instruction));
    return table(rows);
  }

private:
  std::string row(const Costs& costs, uint64_t total, const std::string& text) const {
    const double share = share_of(costs[metric_], total);
    std::string cells = fmt::format("<tr><td>{:.1f}%</td>", share);
    for (const Metric metric : metrics_)
      cells += fmt::format("<td>{}</td>", costs[metric] == 0 ? "" : grouped(costs[metric]));
    return cells +
           fmt::format(
               "<td style=\"background:linear-gradient(90deg,#e5534b40 {:.1f}%,#0000 0)\">{}</td></tr>\n",
               share, html(text));
  }

  std::string table(const std::string& rows) const {
    std::string heads;
    for (const Metric metric : metrics_) heads += fmt::format("<th>{}</th>", title_of(metric));
    return rows.empty()
               ? ""
               : fmt::format("<table class=\"costs\"><tr><th></th>{}<th></th></tr>\n{}</table>", heads, rows);
  }

  Metric metric_;
  std::vector<Metric> metrics_;
};

std::string hot_code_markup(const Profile& profile) {
  constexpr size_t most_functions = 20;
  const std::span functions(profile.hot_code.functions);
  uint64_t total = 0;
  for (const HotCode::Function& function : functions) total += function.costs[profile.metric];
  const CodeTables tables(profile);
  std::string markup = tables.functions(functions.first(std::min(functions.size(), most_functions)), total);
  for (const HotCode::Function& function :
       functions.first(std::min(functions.size(), HotCode::most_listed))) {
    const std::string source = tables.source(function), listing = tables.listing(function);
    markup +=
        fmt::format("<details{}><summary>{}</summary>{}</details>\n",
                    &function == functions.data() ? " open" : "", html(function.name),
                    source.empty() ? listing
                                   : fmt::format("{}<details><summary>instructions</summary>{}</details>",
                                                 source, listing));
  }
  return markup;
}

} // namespace

std::string to_html(const Profile& profile, const std::string& title) {
  HtmlPage page(title);
  page.add("costs", "Costs", ranges_markup(profile));
  std::string charts;
  for (const CostRange& range : profile.ranges)
    if (range.paths.size() > 1) charts += chart_of(range);
  page.add("distribution", "Distribution", charts);
  page.add("hot", profile.is_concrete ? "Hot code" : "Hot code of the worst case", hot_code_markup(profile));
  if (profile.secrecy)
    page.add("secrets", "Secrets", fmt::format("<pre>{}</pre>", html(secrecy_text(*profile.secrecy))));
  page.add("limits", "Limits",
           items("Not proved because", profile.reasons) + items("Assuming", profile.assumptions));
  return page.finish(verdict_of(profile));
}

} // namespace clew
