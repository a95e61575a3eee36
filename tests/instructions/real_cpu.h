// The test's side of the oracle.
#pragma once

#include "arch/arch.h"
#include "oracle/protocol.h"

namespace clew::test {

struct ListedSnippet : Snippet {
  std::vector<uint8_t> code;
};

/// In order of address.
std::vector<ListedSnippet> list_snippets(const Arch& arch);

/// What the real CPU makes of each context.
std::vector<Context> run_natively(const Arch& arch, const std::vector<Context>& inputs);

} // namespace clew::test
