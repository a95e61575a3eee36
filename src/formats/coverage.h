// What some runs have covered, and the files in which other tools read that.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clew {

struct CoverageReport {
  struct Block {
    uint32_t offset = 0; ///< from its module's start
    uint16_t size = 0;
  };
  struct Module {
    std::string path;
    uint64_t start = 0, end = 0, entry = 0; ///< in memory
    std::vector<Block> blocks;
  };
  struct Line {
    unsigned number = 0;
    uint32_t runs = 0; ///< that came to it
  };
  struct Source {
    std::string path;
    std::vector<Line> lines; ///< those that have code, in order
  };
  struct Instruction {
    uint64_t address = 0;
    std::string text;
    uint32_t runs = 0;
  };
  /// Code that has no source lines.
  struct Listing {
    std::string title;
    std::vector<Instruction> instructions;
  };

  std::vector<Module> modules;
  std::vector<Source> sources;
  std::vector<Listing> listings;
  size_t edges = 0;

  size_t block_count() const;
  /// How many lines were covered, and how many have code.
  std::pair<size_t, size_t> line_counts() const;
};

std::string write_lcov(const CoverageReport& coverage);
std::string write_drcov(const CoverageReport& coverage);

} // namespace clew
