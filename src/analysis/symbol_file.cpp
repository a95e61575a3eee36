#include "analysis/symbol_file.h"

#include "analysis/places.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/elf_file.h"
#include "loader/text_file.h"
#include "os/firmware/firmware_image.h"

#include <map>

namespace clew {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// Removes the first word of `line`.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trimmed(line.substr(word.size()));
  return word;
}

std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (size_t at = 0; at < line.size(); ++at) {
    // Ghidra escapes with a backslash, and spreadsheets double a quote.
    const bool escapes =
        at + 1 < line.size() && ((line[at] == '\\' && (line[at + 1] == '"' || line[at + 1] == ',')) ||
                                 (is_quoted && line.substr(at).starts_with("\"\"")));
    if (escapes)
      cells.back() += line[++at];
    else if (line[at] == '"')
      is_quoted = !is_quoted;
    else if (line[at] == separator && !is_quoted)
      cells.emplace_back();
    else
      cells.back() += line[at];
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  return cells;
}

class SymbolReader {
public:
  SymbolReader(const std::string& path, const Launch& launch, const Image& image)
      : file_(Blob::of_file(path)), name_(escaped(path)), lines_(lines_of(file_->text(), path)),
        launch_(launch), image_(image) {}

  std::vector<UserSymbol> read() {
    if (!read_table() && !read_map()) read_nm();
    if (symbols_.empty())
      throw UserError("{} has no symbols; give the output of nm, a CSV file from Ghidra with the columns "
                      "Name and Location, or a map from IDA",
                      name_);
    const auto is_in_image = [&](const UserSymbol& symbol) {
      return image_.segment_at(symbol.address) != nullptr;
    };
    if (std::ranges::none_of(symbols_, is_in_image))
      throw UserError("no symbol of {} lies in {}; check the program, and --image-base", name_,
                      escaped(image_.name()));
    // A name such as loc_1234 is a place anyway, and would hide the function that it lies in.
    std::erase_if(symbols_, [](const UserSymbol& symbol) {
      return address_in_name(symbol.name) && !symbol.name.starts_with("FUN_") &&
             !symbol.name.starts_with("sub_");
    });
    return std::move(symbols_);
  }

private:
  [[noreturn]] void refuse(size_t line, std::string_view fault) const {
    throw UserError("line {} of {}, \"{}\", {}", line + 1, name_, escaped(lines_[line].substr(0, 100)),
                    fault);
  }

  /// "ADDRESS [SIZE] TYPE NAME", or with -P "NAME TYPE ADDRESS [SIZE]". The addresses are those of the file.
  void read_nm() {
    std::optional<size_t> stray;
    for (size_t number = 0; number < lines_.size(); ++number) {
      std::string_view rest = lines_[number];
      const std::string_view first = take_word(rest);
      std::string_view type = take_word(rest);
      if (first.size() >= 8 && type.size() >= 8 && number_in(type, 16)) type = take_word(rest);
      const bool is_undefined = (first.size() == 1 && !type.empty()) || (type.size() == 1 && rest.empty());
      if (first.empty() || first.starts_with('#') || lines_[number].ends_with(':') || type == "a" ||
          type == "A")
        continue;
      if (const auto address = number_in(first, 16);
          address && first.size() >= 8 && type.size() == 1 && !rest.empty())
        symbols_.push_back({std::string(rest.substr(0, rest.find('@'))), *address});
      else if (const auto value = type.size() == 1 ? number_in(take_word(rest), 16) : std::nullopt)
        symbols_.push_back({std::string(first.substr(0, first.find('@'))), *value});
      else if (!is_undefined && !symbols_.empty())
        stray = stray.value_or(number);
    }
    if (stray) refuse(*stray, "is not as nm prints a symbol");
    std::erase_if(symbols_, [](const UserSymbol& symbol) { return symbol.name.starts_with('$'); });
  }

  bool read_table() {
    constexpr size_t most_titles = 20;
    for (size_t number = 0; number < std::min(lines_.size(), most_titles); ++number)
      for (const char separator : {',', ';', '\t', '|'}) {
        std::vector<std::string> titles = cells_of(lines_[number], separator);
        for (std::string& title : titles)
          std::ranges::transform(title, title.begin(), [](uint8_t letter) { return std::tolower(letter); });
        const auto column = [&](std::initializer_list<std::string_view> names) -> size_t {
          return std::ranges::find_first_of(titles, names) - titles.begin();
        };
        const Columns columns{column({"name", "label"}), column({"location", "address"}),
                              column({"namespace"}), titles.size()};
        if (std::max(columns.name, columns.address) >= titles.size()) continue;
        for (size_t row = number + 1; row < lines_.size(); ++row)
          if (lines_[row] != lines_[number]) read_row(row, cells_of(lines_[row], separator), columns);
        return true;
      }
    return false;
  }

  struct Columns {
    size_t name, address, scope, count;
  };

  void read_row(size_t number, std::vector<std::string> cells, Columns columns) {
    cells.resize(columns.count);
    const std::string_view location = cells[columns.address];
    // Ghidra also lists imports, variables on the stack, and sections that are not loaded.
    if (location.empty() || cells[columns.name].empty() || location.find('[') != nowhere ||
        location.find("::") != nowhere)
      return;
    const std::string_view digits = location.substr(location.find(':') + 1);
    const std::optional<uint64_t> address = number_in(digits, 16);
    if (!address)
      refuse(number, "has no address in hex; if a spreadsheet has changed it, export the table again");
    const uint64_t in_file = Rebasing(image_, launch_.image_base, true).in_file(*address);
    const bool has_scope =
        columns.scope < columns.count && !cells[columns.scope].empty() && cells[columns.scope] != "Global";
    if (has_scope) symbols_.push_back({cells[columns.scope] + "::" + cells[columns.name], in_file});
    symbols_.push_back({cells[columns.name], in_file});
  }

  /// Nothing if the image has no such section.
  std::optional<uint64_t> section_address(std::string_view name) const {
    const ElfFile elf(image_.file()->bytes());
    const std::vector<GElf_Shdr> sections = elf.sections();
    if (elf.header().e_shstrndx >= sections.size()) return std::nullopt;
    const GElf_Shdr& names = sections[elf.header().e_shstrndx];
    for (const GElf_Shdr& section : sections)
      if (string_at(elf.text(names.sh_offset, names.sh_size), section.sh_name) == name)
        return section.sh_addr;
    return std::nullopt;
  }

  /// A map gives each place as SEGMENT:OFFSET, but not where a segment lies. That follows from its name, or
  /// from a name with an address in it, unless its offsets are addresses already.
  bool read_map() {
    const auto publics = std::ranges::find_if(
        lines_, [](std::string_view line) { return line.find("Publics by") != nowhere; });
    if (publics == lines_.end()) return false;
    const Rebasing rebasing(image_, launch_.image_base);
    std::map<uint64_t, uint64_t> bases;
    std::vector<std::pair<uint64_t, UserSymbol>> entries;
    for (auto line = lines_.begin(); line != lines_.end(); ++line) {
      std::string_view rest = *line;
      const std::string_view place = take_word(rest);
      const size_t colon = place.find(':');
      const auto segment = number_in(place.substr(0, colon), 16),
                 offset = number_in(place.substr(colon + 1), 16);
      if (colon == nowhere || !segment || !offset || rest.empty()) continue;
      if (line < publics) {
        take_word(rest);
        if (const auto start = section_address(take_word(rest)))
          bases[*segment] = *start - *offset;
        else if (*offset != 0)
          bases[*segment] = rebasing.in_file(0);
      } else {
        if (const auto address = address_in_name(rest))
          bases.try_emplace(*segment, rebasing.in_file(*address) - *offset);
        entries.push_back({*segment, {std::string(rest), *offset}});
      }
    }
    for (auto& [segment, symbol] : entries)
      if (bases.contains(segment))
        symbols_.push_back({std::move(symbol.name), bases[segment] + symbol.address});
    if (symbols_.empty() && !entries.empty())
      throw UserError("{} does not say where its segments lie; have IDA write segmentation information and "
                      "autogenerated names too",
                      name_);
    return true;
  }

  std::shared_ptr<const Blob> file_;
  std::string name_;
  std::vector<std::string_view> lines_;
  const Launch& launch_;
  const Image& image_;
  std::vector<UserSymbol> symbols_;
};

} // namespace

std::vector<UserSymbol> read_symbols(const std::string& path, const Launch& launch) {
  const Launch whole = with_board(launch);
  const std::unique_ptr<const Image> image =
      whole.board ? load_firmware(whole).image
                  : std::make_unique<const Image>(Blob::of_file(launch.program), launch.program);
  return SymbolReader(path, launch, *image).read();
}

} // namespace clew
