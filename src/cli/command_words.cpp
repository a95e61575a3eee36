#include "cli/command_words.h"

#include "base/text.h"

#include <algorithm>

namespace clew {
namespace {

constexpr struct Changeable {
  std::string_view name;
  bool has_value, is_local;
} changeable[] = {{"--timeout", true, true},
                  {"--jobs", true, true},
                  {"-j", true, true},
                  {"--output", true, true},
                  {"-o", true, true},
                  {"--checkpoint", true, true},
                  {"--resume", true, true},
                  {"--cluster", true, true},
                  {"--html", true, true},
                  {"--callgrind", true, true},
                  {"--dump-queries", true, true},
                  {"--dump-conflicts", true, true},
                  {"--stage-graph", true, true},
                  {"--json", false, true},
                  {"--allow-incomplete", false, true},
                  {"--stop-at-bug", false, true},
                  {"--max-memory", true, false},
                  {"--strategy", true, false},
                  {"--no-lane", true, false},
                  {"--no-link", true, false},
                  {"--cross-check", false, false},
                  {"--no-jit", false, false},
                  {"--no-cache", false, false}};

/// Each option with its values, and then all of the program's arguments.
std::vector<std::string> options_of(const Words& words) {
  std::vector<std::string> options(1);
  bool is_programs = false;
  for (const std::string& word : words) {
    const bool is_option = !is_programs && word.starts_with("--");
    if (is_option) options.emplace_back();
    const size_t sign = is_option ? word.find('=') : std::string::npos;
    options.back() += (options.back().empty() ? "" : " ") + shell_word(word.substr(0, sign));
    if (sign != std::string::npos) options.back() += ' ' + shell_word(word.substr(sign + 1));
    is_programs = is_programs || word == "--";
  }
  return options;
}

} // namespace

SortedWords sort_words(const Words& words) {
  SortedWords sorted;
  const auto end = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != end; ++word) {
    const std::string name = word->substr(0, word->starts_with("--") ? word->find('=') : 2);
    const auto* const option = std::ranges::find(changeable, name, &Changeable::name);
    const bool is_lasting = option == std::end(changeable);
    Words& list = is_lasting ? sorted.lasting : option->is_local ? sorted.local : sorted.tuning;
    list.push_back(*word);
    if (!is_lasting && option->has_value && *word == name && word + 1 != end) list.push_back(*++word);
  }
  sorted.lasting.insert(sorted.lasting.end(), end, words.end());
  return sorted;
}

Words with_options(Words lasting, const Words& options) {
  lasting.insert(std::ranges::find(lasting, "--"), options.begin(), options.end());
  return lasting;
}

std::string first_unknown(const Words& given, const Words& known, const Words& names) {
  const std::vector<std::string> there = options_of(known);
  for (const std::string& option : options_of(given))
    if (std::ranges::count(there, option) == 0 &&
        (names.empty() || std::ranges::count(names, option.substr(0, option.find(' '))) != 0))
      return option;
  return {};
}

Words with_word(Words words, const std::string& from, const std::string& to) {
  if (const auto found = std::ranges::find(words.begin() + 1, words.end(), from); found != words.end())
    to.empty() ? void(words.erase(found)) : void(*found = to);
  return words;
}

} // namespace clew
