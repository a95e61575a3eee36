#include "real_cpu.h"

#include <cstdio>
#include <memory>
#include <stdexcept>

namespace clew::test {
namespace {

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

File start_oracle(const Arch& arch, const std::string& arguments) {
  const std::string command = "'" CLEW_GUESTS "/oracle-" + std::string(arch.name) + "' " + arguments;
  File output(popen(command.c_str(), "r"), pclose);
  if (!output) throw std::runtime_error("cannot start " + command);
  return output;
}

template <class Item>
void read_all(const File& file, std::vector<Item>& items) {
  if (fread(items.data(), sizeof(Item), items.size(), file.get()) != items.size())
    throw std::runtime_error("the oracle ended early");
}

} // namespace

std::vector<ListedSnippet> list_snippets(const Arch& arch) {
  const File listing = start_oracle(arch, "list");
  std::vector<ListedSnippet> snippets;
  for (Snippet row; fread(&row, sizeof row, 1, listing.get()) == 1;) {
    snippets.push_back({row, std::vector<uint8_t>(row.size)});
    read_all(listing, snippets.back().code);
  }
  return snippets;
}

std::vector<Context> run_natively(const Arch& arch, const std::vector<Context>& inputs) {
  const File input(tmpfile(), fclose);
  if (!input || fwrite(inputs.data(), sizeof(Context), inputs.size(), input.get()) != inputs.size() ||
      fflush(input.get()) != 0)
    throw std::runtime_error("cannot write the oracle's input");
  std::vector<Context> outputs(inputs.size());
  read_all(start_oracle(arch, "< /dev/fd/" + std::to_string(fileno(input.get()))), outputs);
  return outputs;
}

} // namespace clew::test
