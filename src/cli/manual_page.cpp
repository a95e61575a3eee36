#include "api/clew.h"
#include "cli/help.h"

#include <fmt/core.h>
#include <map>
#include <utility>

namespace clew {
namespace {

constexpr std::string_view ending = R"(.SH EXIT STATUS
.TP
0
The goal was reached, or all is well.
.TP
1
A definite negative: the goal is unreachable, or there are bugs, leaks, loops, unstable runs or violated policies.
.TP
2
A bad option or file, which the message names.
.TP
3
The result is incomplete, and its reasons say why.
.PP
.B clew run
exits as the program did.
.SH ENVIRONMENT
.TP
.B CLEW_PYTHON
The Python that has Ray, for \fB\-\-cluster\fR.
.TP
.B TMPDIR
Where waiting paths go when memory is short (default: /var/tmp).
.TP
.B XDG_CACHE_HOME
Translated code is kept in its folder clew (default: \(ti/.cache).
.SH SEE ALSO
The manual has a page for each topic.
It is installed in share/doc/clew/docs, and is the folder docs of the source.
)";

/// Lines that roff shows as they are, so that they can be copied to a shell.
std::string as_roff(std::string_view text) {
  static const std::map<char, std::string_view> escapes = {{'\\', "\\e"},  {'-', "\\-"},   {'\'', "\\(aq"},
                                                           {'"', "\\(dq"}, {'`', "\\(ga"}, {'~', "\\(ti"},
                                                           {'^', "\\(ha"}};
  std::string roff;
  for (const char letter : text) {
    if (letter == '.' && (roff.empty() || roff.ends_with('\n'))) roff += "\\&";
    escapes.contains(letter) ? roff += escapes.at(letter) : roff += letter;
  }
  return roff;
}

class Page {
public:
  void add_commands(const CommandHelp& parent, std::vector<std::string> words) {
    words.emplace_back();
    for (const auto& [name, summary] : parent.commands) {
      words.back() = name;
      const CommandHelp help = help_for(words);
      text += fmt::format(".SS \"{}\"\n{}.\n.PP\n\\fB{}\\fR{}\n", as_roff(help.name), as_roff(help.summary),
                          as_roff(help.name), as_roff(help.usage));
      add_details(help);
      add_commands(help, words);
    }
  }

  void add_details(const CommandHelp& help) {
    if (!help.examples.empty())
      text += fmt::format(".PP\n.RS 4\n.EX\n{}\n.EE\n.RE\n", as_roff(help.examples));
    for (const auto& [name, summary] : help.commands) add_entry(name, summary);
    std::map<std::string, std::string> repeated;
    for (const std::string& group : help.groups()) {
      bool has_heading = false;
      for (const OptionHelp& option : help.options) {
        if (option.group != group) continue;
        if (const auto [first, is_new] = owners_.try_emplace(option.spelling() + option.text, help.name);
            !is_new && !option.is_positional()) {
          repeated[first->second] += (repeated[first->second].empty() ? "" : ", ") + option.name;
          continue;
        }
        if (!std::exchange(has_heading, true)) text += fmt::format(".PP\n{}:\n", as_roff(group));
        add_entry(option.spelling(), option.text);
      }
    }
    for (const auto& [owner, names] : repeated)
      text += fmt::format(".PP\nAs for \\fB{}\\fR: {}.\n", as_roff(owner), as_roff(names));
  }

  std::string text;

private:
  void add_entry(const std::string& head, const std::string& body) {
    text += fmt::format(".TP\n\\fB{}\\fR\n{}\n", as_roff(head), as_roff(body));
  }

  std::map<std::string, std::string> owners_; ///< the command that first describes each option
};

} // namespace

std::string manual_page() {
  const CommandHelp top = help_for({});
  Page page;
  // The macros turn hyphenation on again after each example, unless HY says otherwise.
  page.text = fmt::format(".TH CLEW 1 \"\" \"clew {}\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n.SH NAME\n"
                          "clew \\- symbolic execution of programs, machines and networks\n"
                          ".SH SYNOPSIS\n\\fBclew\\fR{}\n.SH DESCRIPTION\n{}.\n",
                          version(), as_roff(top.usage), as_roff(top.summary));
  page.add_details(top);
  page.text += ".SH COMMANDS\n";
  page.add_commands(top, {});
  return page.text.append(ending);
}

} // namespace clew
