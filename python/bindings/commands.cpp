// Clew's own commands. Python spells them as a command line, so options mean the same in both.
#include "cli/commands.h"
#include "cli/help.h"

#include "bindings/errors.h"
#include "bindings/interrupts.h"
#include "bindings/module.h"
#include "bindings/plugins.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace clew::python {
namespace {

std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::object text_of(const std::string& text) {
  return checked(PyUnicode_DecodeUTF8(text.data(), text.size(), "backslashreplace"));
}

nb::dict spellings(const std::string& command) {
  nb::dict options;
  std::vector<std::string> words = {command.substr(command.find(' ') + 1)};
  if (command.starts_with("vm ")) words.insert(words.begin(), "vm");
  for (const OptionHelp& option : help_for(words).options)
    if (!option.is_positional()) options[option.name.substr(2).c_str()] = option.value;
  return options;
}

nb::tuple perform_words(const nb::list& given, const nb::bytes& standard_input, bool saves,
                        const nb::list& plugins) {
  std::vector<std::string> words;
  for (const nb::handle word : given) words.push_back(string_of(nb::bytes(word)));
  const std::string input = string_of(standard_input);
  std::vector<Plugin> subscribed;
  for (const nb::handle plugin : plugins) subscribed.push_back(plugin_of(nb::cast<nb::dict>(plugin)));
  StopFlag stop;
  Report report;
  without_gil(stop, [&] {
    Invocation invocation = parse_command_line(words);
    invocation.options.frees_states = true;
    invocation.saves = saves;
    Selection& selection = invocation.command == Invocation::Command::Explore ? invocation.exploring.selection
                                                                              : invocation.goals.selection;
    selection.plugins.insert(selection.plugins.end(), subscribed.begin(), subscribed.end());
    if (!input.empty()) invocation.launch.standard_input.bytes = input;
    report = perform(invocation, stop);
    // That is the guest's output, which the JSON has too.
    if (invocation.command == Invocation::Command::Run) report.text.clear();
  });
  return nb::make_tuple(text_of(report.json), text_of(report.text), text_of(report.warning));
}

} // namespace

void bind_commands(nb::module_& module) {
  bind_paths(module);
  module.attr("__version__") = version();
  module.def("spellings", spellings, "Each option of a command, and how its value is spelled.");
  module.def("perform", perform_words, nb::arg(), nb::arg(), nb::arg(), nb::arg() = nb::list(),
             "Performs a command line, and returns its JSON, its text and any warning.");
}

} // namespace clew::python
