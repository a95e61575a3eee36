#include "cli/option_parts.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace clew {
namespace {

/// CLI11 appends a validator's description to the name of the value, after a colon.
constexpr std::string_view before_choices = ":{";

OptionHelp help_of(const CLI::Option& option) {
  OptionHelp help{.name = option.get_lnames().empty() ? option.get_name() : "--" + option.get_lnames()[0],
                  .letter = option.get_snames().empty() ? "" : '-' + option.get_snames()[0],
                  .value = option.get_expected_max() == 0 ? "" : option.get_type_name(),
                  .text = option.get_description(),
                  .group = option.get_positional() ? "Arguments" : option.get_group(),
                  .is_required = option.get_required(),
                  .is_list = option.get_positional() && option.get_expected_max() > 1};
  if (const size_t start = help.value.find(before_choices); start != std::string::npos) {
    help.choices = CLI::detail::split(help.value.substr(start + before_choices.size()), ' ');
    help.value.resize(start);
  }
  return help;
}

const CLI::App* subcommand_of(const CLI::App& app, std::span<const std::string> words) {
  const std::vector<const CLI::App*> found = app.get_subcommands(
      [&](const CLI::App* command) { return !words.empty() && command->get_name() == words[0]; });
  return found.empty() ? nullptr : found[0];
}

std::string full_name(const CLI::App& app) {
  return app.get_parent() ? app.get_parent()->get_name() + ' ' + app.get_name() : app.get_name();
}

} // namespace

void suggest(CLI::Option& option, std::span<const std::string_view> values) {
  std::string list;
  for (const std::string_view value : values)
    list.append(list.empty() ? before_choices.substr(1) : " ") += value;
  option.check(CLI::Validator(list));
}

void add_choice(CLI::App& app, const std::string& name, const std::vector<std::string_view>& choices,
                std::string help, const std::function<void(size_t)>& handle) {
  const std::string listed = one_of({choices.begin(), choices.end()});
  const auto choose = [=](const std::string& text) {
    const auto found = std::ranges::find(choices, text);
    if (found == choices.end()) throw UserError("{} is {}, not \"{}\"", name, listed, escaped(text));
    handle(found - choices.begin());
  };
  suggest(*add_repeatable(app, name, "NAME", help.replace(help.find("{}"), 2, listed), choose), choices);
}

void add_json_flag(CLI::App& app) {
  app.add_flag("--json")->description("Print one JSON object and nothing else")->group("Output");
}

bool parse_words(CLI::App& app, std::span<const std::string> words) {
  const CLI::App* const command = subcommand_of(app, words);
  if (!command) {
    if (std::ranges::count(words, "--help") + std::ranges::count(words, "-h") != 0) return false;
    if (!words.empty() && words[0].ends_with(".py"))
      throw UserError("a script is run by Python: python3 -m clew {}", shell_word(words[0]));
    std::vector<std::string> names;
    for (const auto& [name, summary] : help_of(app, {}).commands) names.push_back(name);
    throw UserError("{}give a command: {}; see {} --help",
                    words.empty() ? "" : fmt::format("\"{}\" is no command, so ", escaped(words[0])),
                    one_of(names), app.get_name());
  }
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    const bool may_be_programs =
        dynamic_cast<const CLI::ExtrasError*>(&error) && command->get_option_no_throw("PROGRAM");
    throw UserError("{}; see {} --help{}", escaped(error.what()), full_name(*command),
                    may_be_programs ? ", and put the program's own arguments after --" : "");
  }
  return true;
}

CommandHelp help_of(const CLI::App& app, std::span<const std::string> words) {
  if (const CLI::App* const command = subcommand_of(app, words)) return help_of(*command, {});
  CommandHelp help{.name = full_name(app), .summary = app.get_description(), .examples = app.get_footer()};
  for (const CLI::Option* option : app.get_options())
    if (option != app.get_help_ptr()) help.options.push_back(help_of(*option));
  for (const CLI::App* command : app.get_subcommands({}))
    help.commands.emplace_back(command->get_name(), command->get_description());
  help.usage = help.commands.empty() ? "" : " COMMAND ...";
  for (const OptionHelp& option : help.options)
    if (option.is_required || option.is_positional())
      help.usage += option.is_required ? ' ' + option.spelling() + (option.is_list ? "..." : "")
                                       : " [" + option.spelling() + ']';
  if (help.commands.empty() && !std::ranges::all_of(help.options, &OptionHelp::is_positional))
    help.usage += " [OPTIONS]";
  if (app.get_option_no_throw("PROGRAM")) help.usage += " [-- ARGS]";
  return help;
}

} // namespace clew
