// The instructions of SEFL's text.
#pragma once

#include "net/sefl/expr_parser.h"
#include "net/sefl/network.h"

namespace clew::net {

/// Reads instructions. A copy can read the body of a `for` again, when the network is no longer at hand.
class CodeParser : public ExprParser {
public:
  CodeParser(Scanner text, Network& model, uint32_t file_number)
      : ExprParser(std::move(text), model.fields, false), network(&model), file(file_number) {}

  /// One statement, or several in braces.
  Code body();
  PortId port();

  Network* network;
  uint32_t file;
  std::optional<BoxId> box;
  bool is_in_loop = false;
  std::map<std::string, PortId> ports;
  std::map<std::string, Scanner> routines;

private:
  Source here() { return {file, scan.line()}; }
  std::string reason(const char* otherwise) { return scan.sees("\"") ? scan.quoted() : otherwise; }

  Code statement();
  Code action();
  Code ready_made();
  Code conditional(Source source);
  /// Rows that only name a port share its action, and so its path.
  Code table();
  Code loop();
  Code routine();
  std::vector<Expr> list();
  Code memory();

  /// Within a `run`, how many it has led to. Each reads its code again.
  std::optional<unsigned> inner_runs_;
};

} // namespace clew::net
