// The terminal and the page say the same, in the same words.
#include "base/text.h"
#include "report/page.h"
#include "report/stability.h"
#include "report/text.h"

#include "base/plural.h"

#include <cmath>
#include <fmt/format.h>
#include <utility>

namespace clew {
namespace {

/// Rounded down, so that only a stable target shows 100.
std::string percent(double figure) { return fmt::format("{:.1f}%", std::floor(figure * 10) / 10); }

std::string verdict_of(const Stability& result) {
  if (result.edges == 0) return fmt::format("{}: nothing was compared", status_name(result.status));
  std::string text =
      fmt::format("{}: {} stability, as {} of {} {} in {}", status_name(result.status),
                  percent(result.stability), result.variable_edges, counted(result.edges, "edge"),
                  result.edges == 1 ? "varies" : "vary", result.subject);
  if (result.persistent && result.fresh && result.variable_edges != 0)
    text += fmt::format("\n{} in one process, and {} between fresh ones", percent(*result.persistent),
                        percent(*result.fresh));
  if (result.variable_edges == 0 && !result.divergences.empty())
    text += "\nA fuzzer would see no difference in these runs, but the branches below can make one";
  return result.applied.empty() ? text : text + "\nwith " + result.applied.spelled();
}

std::string title_of(const Cause& cause) { return fmt::format("{}: {}", cause.kind_name(), cause.name); }

/// Labels and texts.
using Facts = std::vector<std::pair<std::string_view, std::string>>;

Facts facts_of(const Cause& cause, bool is_first) {
  Facts facts;
  if (cause.writer)
    facts.emplace_back(cause.kind == Cause::Kind::State ? "written" : "from", cause.writer->description);
  facts.emplace_back("fix", cause.advice);
  std::string gain = fmt::format("{}{}", cause.is_estimate ? "about " : "", percent(cause.alone.value_or(0)));
  if (cause.together && !is_first)
    gain += fmt::format(" alone, and {} with the fixes above", percent(*cause.together));
  if (!cause.fix.empty()) facts.emplace_back("try", cause.fix.spelled());
  facts.emplace_back("gives", cause.is_observed ? gain : "nothing in these runs, which agreed");
  return facts;
}

std::string summary_of(const Divergence& divergence, const std::vector<Cause>& causes) {
  std::string text = divergence.count == 0 ? "the runs agreed here, but need not"
                     : divergence.is_first_call_only
                         ? "only the first call differs"
                         : "the runs parted here " + counted(divergence.count, "time");
  if (!divergence.input.empty()) text += ", on " + escaped(divergence.input);
  for (const size_t cause : divergence.causes) text += "; " + title_of(causes[cause]);
  return text;
}

std::string line_text(const CodeLine& line) { return fmt::format("{:#x}  {}", line.address, line.text); }

/// The name of the run, and then its code.
std::vector<std::string> column_of(const Divergence::Side& side) {
  std::vector<std::string> column{side.run};
  for (const CodeLine& line : side.lines) column.push_back(line_text(line));
  if (side.is_cut) column.push_back(fmt::format("... {} in all", counted(side.blocks, "block")));
  if (column.size() == 1) column.emplace_back("(nothing)");
  return column;
}

std::vector<std::array<std::string, 2>> rows_of(const Divergence& divergence) {
  std::vector<std::array<std::string, 2>> rows;
  for (size_t side = 0; side < divergence.sides.size(); ++side) {
    const std::vector<std::string> column = column_of(divergence.sides[side]);
    rows.resize(std::max(rows.size(), column.size()));
    for (size_t row = 0; row < column.size(); ++row) rows[row][side] = column[row];
  }
  return rows;
}

std::string view_text(const Divergence& divergence) {
  constexpr size_t widest = 52;
  std::string text;
  for (const CodeLine& line : divergence.before) text += fmt::format("    {}\n", line_text(line));
  const auto rows = rows_of(divergence);
  size_t width = 0;
  for (const auto& [left, right] : rows) width = std::min(std::max(width, left.size()), widest);
  for (const auto& [left, right] : rows)
    text += fmt::format("      {:{}} |{}{}\n", left.size() > width ? left.substr(0, width - 3) + "..." : left,
                        width, right.empty() ? "" : " ", right);
  return divergence.rejoin ? fmt::format("{}    {}\n", text, line_text(*divergence.rejoin)) : text;
}

std::string view_markup(const Divergence& divergence) {
  const auto shared = [](const CodeLine& line) {
    return fmt::format("<tr><td colspan=\"2\">{}", html(line_text(line)));
  };
  std::string markup;
  for (const CodeLine& line : divergence.before) markup += shared(line);
  for (bool is_head = true; const auto& [left, right] : rows_of(divergence))
    markup += std::exchange(is_head, false)
                  ? fmt::format("<tr><th class=\"missed\">{}<th class=\"hit\">{}", html(left), html(right))
                  : fmt::format("<tr><td class=\"missed\">{}<td class=\"hit\">{}", html(left), html(right));
  return fmt::format("<table class=\"sides\">{}{}</table>", markup,
                     divergence.rejoin ? shared(*divergence.rejoin) : "");
}

std::vector<std::string> notes_of(const Stability& result) {
  std::vector<std::string> notes = result.notes;
  if (!result.files.empty())
    notes.push_back(
        fmt::format("the calls are in {} and {} more", escaped(result.files[0]), result.files.size() - 1));
  return notes;
}

} // namespace

std::string_view status_name(Stability::Status status) {
  return std::array{"stable", "unstable", "incomplete"}[static_cast<size_t>(status)];
}

std::string to_text(const Stability& stability) {
  constexpr size_t most_views = 8, most_divergences = 40, most_causes = 20;
  const auto rest = [](size_t count, size_t most) {
    return count > most ? fmt::format("  and {} more, which --html and --json list\n", count - most) : "";
  };
  std::string text = verdict_of(stability) + '\n';
  if (!stability.causes.empty()) text += "\nCauses, by the stability that each gives back:\n";
  for (size_t i = 0; i < std::min(stability.causes.size(), most_causes); ++i) {
    text += fmt::format("  {}. {}\n", i + 1, title_of(stability.causes[i]));
    for (const auto& [label, fact] : facts_of(stability.causes[i], i == 0))
      text += fmt::format("     {:8} {}\n", label, fact);
  }
  text += rest(stability.causes.size(), most_causes);
  if (!stability.divergences.empty()) text += "\nBranches:\n";
  for (size_t i = 0; i < std::min(stability.divergences.size(), most_divergences); ++i) {
    const Divergence& divergence = stability.divergences[i];
    text +=
        fmt::format("{}  {}\n  {}\n{}", i != 0 && i <= most_views ? "\n" : "", divergence.branch.description,
                    summary_of(divergence, stability.causes), i < most_views ? view_text(divergence) : "");
  }
  return text + rest(stability.divergences.size(), most_divergences) +
         list("What is missing", stability.reasons) + list("Notes", notes_of(stability));
}

std::string to_html(const Stability& stability, const std::string& title) {
  std::string causes, branches;
  for (size_t i = 0; i < stability.causes.size(); ++i) {
    causes += fmt::format("<article id=\"cause{0}\"><h3>{0}. {1}</h3><table>", i + 1,
                          html(title_of(stability.causes[i])));
    for (const auto& [label, fact] : facts_of(stability.causes[i], i == 0))
      causes += fmt::format("<tr><td>{}<td>{}", label, html(fact));
    causes += "<tr><td>decides<td>";
    for (size_t number = 1; const Divergence& divergence : stability.divergences) {
      if (std::ranges::count(divergence.causes, i) != 0)
        causes += fmt::format("<a href=\"#branch{}\">{:#x}</a> ", number, divergence.branch.address);
      ++number;
    }
    causes += "</table></article>\n";
  }
  for (size_t number = 1; const Divergence& divergence : stability.divergences)
    branches +=
        fmt::format("<h3 id=\"branch{}\">{}</h3><p>{}</p>{}\n", number++, html(divergence.branch.description),
                    html(summary_of(divergence, stability.causes)), view_markup(divergence));
  HtmlPage page(title);
  page.add("causes", "Causes", causes);
  page.add("branches", "Branches", branches);
  page.add("limits", "Limits",
           items("What is missing", stability.reasons) + items("Notes", notes_of(stability)));
  std::string verdict = verdict_of(stability);
  for (size_t at = 0; (at = verdict.find('\n')) != std::string::npos;) verdict.replace(at, 1, ". ");
  return page.finish(verdict + '.');
}

std::string to_text(const TraceResult& trace) {
  const size_t crashes = std::ranges::count_if(
      trace.runs, [](const TraceResult::Run& run) { return run.outcome.kind == Outcome::Kind::Crashed; });
  std::string text;
  if (!trace.reduced.empty()) {
    text = fmt::format("kept {} of {} in {}; they cover {}\n", trace.files.size(),
                       counted(trace.runs.size(), "input"), escaped(trace.reduced),
                       counted(trace.edges, "edge"));
    if (crashes != 0) text += fmt::format("{} crashed the program, and none of those is kept\n", crashes);
  } else if (!trace.files.empty()) {
    text = fmt::format("wrote {}{}; {} ran{}\n", escaped(trace.files[0]),
                       trace.files.size() > 1 ? fmt::format(" and {} more", trace.files.size() - 1) : "",
                       counted(trace.stats.instructions, "instruction"),
                       trace.calls != 0 ? ", with " + counted(trace.calls, "call") + " of the function" : "");
    if (trace.runs.size() == 1 && trace.reasons.empty())
      text += fmt::format("the program {}\n", trace.runs[0].outcome.description);
  }
  return text + list("What is missing", trace.reasons);
}

} // namespace clew
