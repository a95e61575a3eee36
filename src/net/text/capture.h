// A text file as an operator saved it from a terminal, with what the terminal added taken out.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace clew::net {

struct Line {
  std::string_view text; ///< Never blank. It keeps its indentation and has no white space at its end.
  uint32_t number;       ///< In the file as it was saved, from 1.
  uint32_t width;        ///< The columns that it took, with the white space at its end.
};

/// The output of one command. What comes before any prompt is a section with no host or command.
struct Section {
  std::string host, command;
  std::vector<Line> lines;
};

/// Leaves out NUL bytes, byte order marks, carriage returns, escape sequences, pager prompts, Cisco
/// banners and blank lines, and starts a section at each Cisco or shell prompt.
class Capture {
public:
  /// Throws `UserError` if the file cannot be read.
  explicit Capture(const std::string& path);
  Capture(std::string path, std::string contents);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  const std::string& path() const { return path_; }

  /// None is empty. Their lines point into this object.
  std::vector<Section>& sections() { return sections_; }

  /// Joins the lines that a terminal or a mail program broke at its right margin. A line continues the
  /// one before it if it could not have fitted there and `starts_statement` refuses it.
  void unwrap(Section& section, const std::function<bool(std::string_view)>& starts_statement);

private:
  std::string path_, contents_;
  std::deque<std::string> rewritten_;
  std::vector<Section> sections_;
};

std::string_view trimmed(std::string_view text);

/// The lines as one text in which each has its number again, for formats that are not read by line.
std::string text_of(const Section& section);

/// "Gi4/1" and "gig 4/1" become "GigabitEthernet4/1". A name of no known kind stays as it is.
std::string full_interface_name(std::string_view name);

} // namespace clew::net
