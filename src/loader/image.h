#pragma once

#include "arch/arch.h"
#include "base/blob.h"

namespace clew {

class PeFile;

/// A part of the file that is loaded. Past `file_size` it holds zeros.
struct Segment {
  uint64_t address = 0;
  uint64_t memory_size = 0;
  uint64_t file_offset = 0;
  uint64_t file_size = 0;
  uint8_t protection = 0; ///< read 1, write 2, execute 4, as in `mmap`
};

/// A symbol that the image defines.
struct Symbol {
  enum class Kind : uint8_t {
    Function,
    Indirect, ///< an IFUNC: the address is that of a resolver, which returns the function
    Object,
    Label, ///< has no type, as in hand-written assembly
  };
  std::string_view name; ///< lives as long as the image
  uint64_t address = 0;
  uint64_t size = 0;
  Kind kind = Kind::Label;
  uint64_t pointer = 0; ///< what a pointer to it holds, which for Thumb code is odd
  uint64_t entry = 0;   ///< the first pc that every call passes: on PowerPC a local one skips some code
};

/// An IRELATIVE relocation: at start-up, the word at `slot` gets what `resolver` returns.
struct IndirectSlot {
  uint64_t slot;
  uint64_t resolver;
};

struct SourceLine {
  std::string file; ///< where it lay when it was compiled
  unsigned line = 0;
};

/// The code that a line table gives to one line.
struct LineRun {
  uint64_t start = 0, end = 0;
  std::string_view file; ///< lives as long as the image
  unsigned line = 0;
};

/// A variable that has a fixed place in its function's frame.
struct FrameVariable {
  std::string name;
  int64_t offset = 0;                               ///< from the canonical frame address
  uint64_t size = 0;                                ///< with all that may share its place
  std::vector<std::pair<uint64_t, uint64_t>> scope; ///< the starts and ends of the code that can name it
};

struct FrameLayout {
  std::vector<FrameVariable> variables; ///< by offset
  bool is_optimised = false;            ///< whether any variable lives elsewhere, or nowhere
};

/// What the ELF header and the program headers say.
struct ImageLayout {
  uint16_t machine = 0;
  uint8_t word_bits = 0;
  bool big_endian = false;
  bool position_independent = false;
  uint64_t entry = 0;
  std::vector<Segment> segments; ///< at least one
  uint64_t start = 0;            ///< the lowest address of any segment
  uint64_t end = 0;              ///< just past the highest
  uint64_t alignment = 0;        ///< the largest that a segment asks for
  uint64_t program_headers = 0;  ///< their address; 0 if no segment holds them
  uint16_t program_header_size = 0;
  uint16_t program_header_count = 0;
  std::string interpreter; ///< empty in a static program
  /// Nothing if the file is too old to say.
  std::optional<bool> executable_stack;
};

/// What the dynamic section asks of the dynamic loader.
struct Linkage {
  std::string soname;
  std::vector<std::string> needed;
  std::string rpath;
  std::string runpath;
};

/// An ELF or PE program or shared library. Addresses are those in the file, as objdump shows them. Symbols
/// and line tables are read on first use, and damage in them only hides them. Any thread may use it.
class Image {
public:
  /// Throws `UserError`, which calls the file `name`, unless it is a whole program or library.
  Image(std::shared_ptr<const Blob> file, std::string name);
  ~Image();

  const std::string& name() const { return name_; }
  /// Always ELF: a PE file is converted.
  const std::shared_ptr<const Blob>& file() const { return file_; }
  /// Null unless it is for Windows.
  const PeFile* pe() const { return pe_.get(); }
  const ImageLayout& layout() const { return layout_; }
  const Linkage& linkage() const { return linkage_; }
  /// Throws `UserError` if the engine does not have the architecture.
  const Arch& arch() const;

  const Segment* segment_at(uint64_t address) const;
  /// What the file holds from `address` to the end of its segment; empty if nothing.
  std::span<const uint8_t> bytes_at(uint64_t address) const;

  /// Whether there is no .symtab, so that only exported symbols have names.
  bool stripped() const;
  /// Each distinct definition in .dynsym and .symtab: versions and local symbols can share a name.
  std::vector<Symbol> symbols_named(std::string_view name) const;
  /// Every definition, in no order. One that is in both tables comes twice.
  std::span<const Symbol> symbols() const;
  /// The symbol that covers `address`, or else the label before it. The first call sorts all symbols.
  std::optional<Symbol> symbol_at(uint64_t address) const;
  /// The names of the symbols that the image takes from others.
  std::vector<std::string_view> imports() const;
  std::vector<IndirectSlot> indirect_slots() const;

  bool has_lines() const;
  /// Where each run of code for the line starts. `file` is the last components of the source's path.
  std::vector<uint64_t> addresses_of_line(std::string_view file, unsigned line) const;
  std::optional<SourceLine> line_at(uint64_t address) const;
  /// By address.
  std::vector<LineRun> line_runs() const;
  /// Of the function that has code at `address`. Null if there is no DWARF for it.
  const FrameLayout* frame_at(uint64_t address) const;

private:
  struct Parts;

  std::unique_ptr<const PeFile> pe_;
  std::shared_ptr<const Blob> file_;
  std::string name_;
  ImageLayout layout_;
  Linkage linkage_;
  std::unique_ptr<Parts> parts_;
};

} // namespace clew
