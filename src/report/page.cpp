#include "report/page.h"

#include "base/text.h"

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
.costs th { text-align: right; vertical-align: bottom; padding: 0 .6em; } .costs td:not(:last-child) { opacity: 1; }
.sides { table-layout: fixed; } .sides th { text-align: left; padding: .2em .6em; }
.sides td:not(:last-child) { text-align: left; white-space: pre-wrap; width: 50%; opacity: 1; }
)";

} // namespace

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

void HtmlPage::add(std::string_view id, std::string_view title, const std::string& markup) {
  if (markup.empty()) return;
  links_ += fmt::format("<a href=\"#{}\">{}</a>", id, title);
  body_ += fmt::format("<h2 id=\"{}\">{}</h2>\n{}\n", id, title, markup);
}

std::string HtmlPage::finish(std::string_view verdict) const {
  return fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta "
                     "name=\"viewport\" content=\"width=device-width\">"
                     "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
                     "'unsafe-inline'\">"
                     "<title>Clew: "
                     "{0}</title><style>{1}</style></head>\n<body><h1>{0}</h1><p>{2}</p><nav>{3}</"
                     "nav>\n{4}</body></html>\n",
                     html(escaped(title_)), style, html(verdict), links_, body_);
}

} // namespace clew
