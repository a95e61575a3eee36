// The pages of an exploration and of an answer.
#include "analysis/source_files.h"
#include "base/text.h"
#include "report/exploration.h"
#include "report/page.h"
#include "report/text.h"

#include <fmt/core.h>

namespace clew {
namespace {

constexpr size_t most_lines = 60'000, most_tests = 2000;

std::string_view class_of(uint32_t runs) { return runs != 0 ? "hit" : "missed"; }

class Page : public HtmlPage {
public:
  Page(const Exploration& run, const std::string& program)
      : HtmlPage(program), run_(run), program_(program) {}

  std::string bugs() const;
  std::string chart() const;
  std::string code() const;
  std::string tree() const;
  std::string tests() const;

private:
  std::string source(const CoverageReport::Source& file, size_t number, size_t& room) const;
  std::string branches(size_t node, const std::vector<size_t>& weights) const;

  const Exploration& run_;
  const std::string& program_;
};

std::string Page::bugs() const {
  const std::vector<CoverageReport::Source>& sources = run_.coverage.sources;
  std::string markup;
  for (const Bug& bug : run_.bugs) {
    const StackFrame& site = bug.site();
    const auto file = std::ranges::find(sources, site.file, &CoverageReport::Source::path);
    const std::string place =
        file == sources.end()
            ? html(site.place)
            : fmt::format("<a href=\"#s{}-{}\">{}</a>", file - sources.begin(), site.line, html(site.place));
    markup += fmt::format("<article><h3>{} in {}</h3><pre>{}</pre></article>\n", bug_name(bug.kind), place,
                          html(to_text(bug)));
  }
  return markup;
}

std::string Page::chart() const {
  if (run_.tests.empty() || run_.coverage.edges == 0) return "";
  constexpr double left = 56, right = 700, top = 14, bottom = 200;
  const double seconds = std::max(run_.stats.seconds, 1e-3);
  const auto x = [&](double at) { return left + (right - left) * at / seconds; };
  std::string steps, marks;
  for (const Test& test : run_.tests)
    if (test.new_edges != 0)
      steps += fmt::format("H{:.1f}V{:.1f}", x(test.seconds),
                           bottom - (bottom - top) * test.edges / run_.coverage.edges);
  for (const Bug& bug : run_.bugs)
    marks += fmt::format(R"(<circle cx="{:.1f}" cy="{}" r="4" fill="#e5534b"><title>{}</title></circle>)",
                         x(bug.seconds), bottom, bug_name(bug.kind));
  return fmt::format(
      R"(<svg viewBox="0 0 720 226" role="img" aria-label="Edges covered over time"><path d="M{0} {2}V{3}H{1}" fill="none" stroke="#888"/>)"
      R"(<path d="M{0} {3}{4}H{1}" fill="none" stroke="#2da44e" stroke-width="2"/>{5}<text x="50" y="18" text-anchor="end">{6}</text>)"
      R"(<text x="50" y="110" text-anchor="end">edges</text><text x="50" y="{3}" text-anchor="end">0</text>)"
      R"(<text x="{0}" y="220">0 s</text><text x="{1}" y="220" text-anchor="end">{7:.3g} s</text></svg>)",
      left, right, top, bottom, steps, marks, run_.coverage.edges, seconds);
}

std::string Page::source(const CoverageReport::Source& file, size_t number, size_t& room) const {
  const auto covered =
      std::ranges::count_if(file.lines, [](const CoverageReport::Line& line) { return line.runs != 0; });
  const std::string title =
      fmt::format("{}: {} of {} lines", html(escaped(file.path)), covered, file.lines.size());
  const std::shared_ptr<const Blob> text = covered != 0 ? open_source(file.path, program_) : nullptr;
  const std::vector<std::string_view> lines = source_lines(text.get());
  if (lines.empty() || lines.size() > room) return fmt::format("<div>{}</div>\n", title);
  room -= lines.size();
  std::string rows;
  auto next = file.lines.begin();
  for (unsigned line = 1; line <= lines.size(); ++line) {
    const bool has_code = next != file.lines.end() && next->number == line;
    const bool has_bug = has_code && std::ranges::any_of(run_.bugs, [&](const Bug& bug) {
                           return bug.site().line == line && bug.site().file == file.path;
                         });
    rows += has_bug    ? fmt::format(R"(<tr class="{} bug" id="s{}-{}">)", class_of(next->runs), number, line)
            : has_code ? fmt::format(R"(<tr class="{}">)", class_of(next->runs))
                       : "<tr>";
    rows += fmt::format("<td>{}<td>{}<td>{}\n", line, has_code ? std::to_string(next++->runs) : "",
                        html(readable(lines[line - 1], "    ")));
  }
  return fmt::format("<details{}><summary>{}</summary><table>{}</table></details>\n",
                     run_.coverage.sources.size() == 1 ? " open" : "", title, rows);
}

std::string Page::code() const {
  std::string markup;
  size_t room = most_lines;
  for (size_t number = 0; const CoverageReport::Source& file : run_.coverage.sources)
    markup += source(file, number++, room);
  for (const CoverageReport::Listing& listing : run_.coverage.listings) {
    std::string rows;
    for (const auto& [address, text, runs] : listing.instructions)
      rows += fmt::format("<tr class=\"{}\"><td>{:#x}<td>{}<td>{}\n", class_of(runs), address, runs,
                          html(escaped(text)));
    markup +=
        fmt::format("<details><summary>{}</summary><table>{}</table></details>\n", html(listing.title), rows);
  }
  return markup.empty() ? "" : "<p>The second column counts the tests that came there.</p>" + markup;
}

/// The child with the most tests goes on in the same list, which keeps the nesting shallow.
std::string Page::branches(size_t node, const std::vector<size_t>& weights) const {
  std::string markup;
  for (;;) {
    const PathNode& at = run_.tree[node];
    for (const size_t test : at.tests) markup += fmt::format("<li><a href=\"#t{0}\">test {0}</a></li>", test);
    if (at.children.empty()) return markup;
    node = *std::ranges::max_element(at.children, {}, [&](size_t child) { return weights[child]; });
    for (const size_t child : at.children)
      if (child != node)
        markup += fmt::format("<li><details open><summary>{} &rarr; {}</summary><ul>{}</ul></details></li>\n",
                              html(run_.tree[child].branch), html(run_.tree[child].target),
                              branches(child, weights));
  }
}

std::string Page::tree() const {
  if (run_.tests.empty()) return "";
  std::vector<size_t> order = {0}, weights(run_.tree.size());
  for (size_t next = 0; next < order.size(); ++next)
    std::ranges::copy(run_.tree[order[next]].children, std::back_inserter(order));
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    weights[*node] = run_.tree[*node].tests.size();
    for (const size_t child : run_.tree[*node].children) weights[*node] += weights[child];
  }
  return fmt::format(
      "<p>Each entry is a jump at which some tests leave the others.</p><ul class=\"tree\">{}</ul>",
      branches(0, weights));
}

std::string Page::tests() const {
  constexpr size_t longest_input = 600;
  std::string rows;
  for (size_t index = 0; const Test& test : run_.tests) {
    if (index++ >= most_tests && !test.ending) continue;
    const std::string inputs = inputs_text(test.launch);
    rows += fmt::format("<tr id=\"t{0}\"><td>{0}<td>+{1} edges<td>{2}\n{3}{4}", test.number, test.new_edges,
                        test.ending ? html(test.ending->description) : "",
                        html(inputs.substr(0, longest_input)), inputs.size() > longest_input ? "..." : "");
  }
  return rows.empty() ? "" : "<table>" + rows + "</table>";
}

} // namespace

std::string to_html(const Exploration& exploration) {
  Page page(exploration, exploration.program);
  page.add("bugs", "Bugs", page.bugs());
  page.add("time", "Coverage over time", page.chart());
  page.add("run", "The run", timeline_html(exploration.timeline));
  page.add("code", "Code", page.code());
  page.add("paths", "Paths", page.tree());
  page.add("tests", "Tests", page.tests());
  page.add("limits", "Limits",
           items("Why it is incomplete", exploration.reasons) +
               items("Assumptions", exploration.assumptions));
  return page.finish(fmt::format("{} ({}).", verdict_text(exploration), progress_text(exploration.stats)));
}

std::string to_html(const Solution& solution, const std::string& program, const Exploration& run) {
  Page page(run, program);
  page.add("verdict", "Verdict", fmt::format("<pre>{}</pre>", html(to_text(solution, std::nullopt))));
  page.add("bugs", "Bugs", page.bugs());
  page.add("code", "The code that the answer runs", page.code());
  return page.finish(status_name(solution.status));
}

} // namespace clew
