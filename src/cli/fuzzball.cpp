#include "cli/fuzzball.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <algorithm>

namespace clew {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// FuzzBALL reads an address without 0x as decimal, and `solve` as hex.
std::string with_address(std::string_view value) {
  const size_t end = std::min(value.find_first_of("+:="), value.size());
  const std::optional<uint64_t> address = number_in(value.substr(0, end), 10);
  return address ? fmt::format("{:#x}{}", *address, value.substr(end)) : std::string(value);
}

/// OCaml has three escapes that `solve` lacks: \b, a blank, and three decimal digits.
std::string with_text(std::string_view value) {
  std::string text;
  for (size_t at = 0; at < value.size(); ++at) {
    text += value[at];
    if (value[at] != '\\' || at + 1 == value.size()) continue;
    const char next = value[++at];
    if (next >= '0' && next <= '9') {
      const std::string_view digits = value.substr(at, 3);
      const uint64_t code =
          digits.size() == 3 && digits[1] != 'x' ? number_in(digits, 10).value_or(256) : 256;
      if (code > 255) throw UserError(R"(in -target-string, \{} is not from \000 to \255)", escaped(digits));
      text += fmt::format("x{:02x}", code);
      at += 2;
    } else {
      text += next == 'b' ? "x08" : next == ' ' ? "x20" : std::string(1, next);
    }
  }
  return with_address(text);
}

std::string checked_solver(std::string_view name) {
  if (name == "stpvc" || name == "stp-external") return "";
  throw UserError(
      "-solver {} has no counterpart; give stpvc, or name an SMT-LIB solver with clew solve --solver",
      escaped(name));
}

struct Option {
  std::string_view name, value_name;
  std::string_view counterpart; ///< empty if `solve` does that anyway
  std::string (*convert)(std::string_view) = nullptr;
};

constexpr Option fuzzball_options[] = {
    {"random-seed", "N", "--seed"},
    {"solver", "stpvc", "", checked_solver},
    {"linux-syscalls", "", ""},
    {"fuzz-start-addr", "ADDR", "--start", with_address},
    {"fuzz-end-addr", "ADDR", "--end", with_address},
    {"symbolic-region", "ADDR+N", "--symbolic-region", with_address},
    {"check-condition-at", "ADDR:EXPR", "--check-condition-at", with_address},
    {"finish-on-nonfalse-cond", "", "--finish-on-nonfalse-cond"},
    {"target-string", "BASE=TEXT", "--target-string", with_text},
    {"target-string-file", "BASE=FILE", "--target-string-file", with_address},
    {"target-no-prune", "", "--target-no-prune"},
    {"finish-on-target-match", "", ""},
    {"total-timeout", "SECONDS", "--timeout"},
    {"env", "NAME=VALUE", "--env"}};

/// These have two dashes.
constexpr Option own_options[] = {{"json", "", "--json"},
                                  {"output", "DIR", "--output"},
                                  {"stdin", "N", "--stdin"},
                                  {"sysroot", "DIR", "--sysroot"},
                                  {"mount", "HOST[:GUEST]", "--mount"},
                                  {"timeout", "SECONDS", "--timeout"},
                                  {"max-memory", "SIZE", "--max-memory"},
                                  {"jobs", "N", "--jobs"}};

const Option& find_option(std::string_view spelling) {
  const bool has_two_dashes = spelling.starts_with("--");
  const std::string_view name = spelling.substr(has_two_dashes ? 2 : 1);
  for (const Option& option : fuzzball_options)
    if (option.name == name) return option;
  for (const Option& option : own_options)
    if (option.name == name && has_two_dashes) return option;
  throw UserError("the option {} has no counterpart in clew fuzzball; see clew fuzzball --help",
                  escaped(spelling));
}

} // namespace

std::optional<std::vector<std::string>> translate_fuzzball(std::span<const std::string> words) {
  std::vector<std::string> solve = {"solve"};
  const auto separator = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != separator; ++word) {
    if (*word == "-h" || *word == "-help" || *word == "--help") return std::nullopt;
    if (!word->starts_with('-')) {
      solve.push_back(*word);
      continue;
    }
    const size_t split = word->find('=');
    const std::string spelling = word->substr(0, split);
    const Option& option = find_option(spelling);
    if (!option.counterpart.empty()) solve.emplace_back(option.counterpart);
    if (option.value_name.empty() && split != nowhere) throw UserError("{} takes no value", spelling);
    if (option.value_name.empty()) continue;
    if (split == nowhere && ++word == separator)
      throw UserError("{} needs a value: {}", spelling, option.value_name);
    const std::string value = word->substr(split + 1),
                      converted = option.convert ? option.convert(value) : value;
    if (!option.counterpart.empty()) solve.push_back(converted);
  }
  if (words.end() - separator < 2) return solve;
  solve.insert(solve.end(), {"--argv0", separator[1], "--"});
  solve.insert(solve.end(), separator + 2, words.end());
  return solve;
}

CommandHelp fuzzball_help() {
  CommandHelp help{.name = "clew fuzzball",
                   .summary = fuzzball_summary,
                   .usage = " [OPTIONS] PROGRAM [-- ARGV0 ARGS]",
                   .options = {{.name = "PROGRAM", .text = "An ELF program", .group = "Arguments"}}};
  for (const Option& option : fuzzball_options)
    help.options.push_back({.name = fmt::format("-{}", option.name),
                            .value = std::string(option.value_name),
                            .text = option.counterpart.empty()
                                        ? "Clew does that anyway"
                                        : fmt::format("{} of clew solve", option.counterpart),
                            .group = "FuzzBALL's options, with one dash or two"});
  for (OptionHelp& option : help_for(std::vector<std::string>{"solve"}).options)
    if (std::ranges::count(own_options, option.name, &Option::counterpart) != 0) {
      option.letter.clear();
      option.group = "Options of clew solve";
      help.options.push_back(std::move(option));
    }
  return help;
}

} // namespace clew
