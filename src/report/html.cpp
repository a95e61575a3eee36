// The page has no script, and its policy allows none, so nothing from the guest can ever run in it.
#include "analysis/source_files.h"
#include "base/text.h"
#include "report/exploration.h"
#include "report/text.h"

#include <fmt/core.h>

namespace clew {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --good: #2da44e; --bad: #e5534b; --rule: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em; }
h1, summary, li, td { overflow-wrap: anywhere; }
h2 { border-bottom: 1px solid var(--rule); margin-top: 1.6em; }
nav a { margin-right: 1.2em; }
pre, table, .tree { font: 13px/1.4 ui-monospace, monospace; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; margin: .4em 0; }
summary { cursor: pointer; }
table { border-collapse: collapse; width: 100%; margin: .4em 0 1em; }
td { white-space: pre-wrap; vertical-align: top; padding: 0 .6em; }
td:not(:last-child) { text-align: right; white-space: nowrap; width: 1%; opacity: .7; }
.hit { background: #2da44e2e; } .missed { background: #e5534b26; } .bug { outline: 2px solid var(--bad); }
article { border-left: 4px solid var(--bad); padding-left: 1em; margin: 1em 0; } h3 { margin: 0; }
svg { width: 100%; max-width: 720px; } svg text { fill: currentColor; font-size: 12px; }
.tree, .tree ul { list-style: none; margin: 0; padding-left: 1.2em; border-left: 1px solid var(--rule); }
)";

constexpr size_t most_lines = 60'000, most_tests = 2000;

/// Text that is safe to print, as it stands in an element.
std::string html(std::string_view text) {
  std::string markup;
  for (const char byte : text)
    markup += byte == '<' ? "&lt;" : byte == '>' ? "&gt;" : byte == '&' ? "&amp;" : std::string(1, byte);
  return markup;
}

std::string items(std::string_view title, const std::vector<std::string>& sentences) {
  std::string markup;
  for (const std::string& sentence : sentences) markup += fmt::format("<li>{}</li>", html(sentence));
  return markup.empty() ? "" : fmt::format("<h4>{}</h4><ul>{}</ul>\n", title, markup);
}

std::string_view class_of(uint32_t runs) { return runs != 0 ? "hit" : "missed"; }

class Page {
public:
  Page(const Exploration& run, const std::string& program) : run_(run), program_(program) {}

  void add(std::string_view id, std::string_view title, const std::string& markup) {
    if (markup.empty()) return;
    links_ += fmt::format("<a href=\"#{}\">{}</a>", id, title);
    body_ += fmt::format("<h2 id=\"{}\">{}</h2>\n{}\n", id, title, markup);
  }
  std::string finish(std::string_view verdict) const {
    return fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta "
                       "name=\"viewport\" content=\"width=device-width\">"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                       "'unsafe-inline'\">"
                       "<title>Clew: "
                       "{0}</title><style>{1}</style></head>\n<body><h1>{0}</h1><p>{2}</p><nav>{3}</"
                       "nav>\n{4}</body></html>\n",
                       html(escaped(program_)), style, html(verdict), links_, body_);
  }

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
  std::string links_, body_;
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
