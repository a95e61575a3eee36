// Does the reads that its first argument names, on standard input or on its second, and writes all that they
// have changed. With no arguments it lists the names.
#include <iostream>
#include <sstream>
#include <string>
#include <unistd.h>

namespace {

int number = 7;
unsigned short small = 7;
long long large = 7;
char letter = '?', array[20] = "-------";
std::string word = "old", line = "old";

using Stream = std::istream&;
constexpr struct {
  const char* name;
  void (*read)(Stream);
} reads[] = {
    {"numbers", [](Stream in) { in >> number >> large; }},
    {"unsigned", [](Stream in) { in >> small >> letter; }},
    {"hexadecimal", [](Stream in) { in >> std::hex >> small; }},
    {"word", [](Stream in) { in >> word >> number; }},
    {"lines", [](Stream in) { std::getline(std::getline(in, word, '-'), line); }},
    {"mixed", [](Stream in) { std::getline(in >> number, line); }},
    {"array", [](Stream in) { in >> array >> letter; }},
    {"array_line", [](Stream in) { large = in.getline(array, 6).gcount(); }},
    {"failure", [](Stream in) { (in >> small).clear(), in >> word; }},
};
constexpr const char* sources[] = {"synchronised", "unsynchronised", "string"};

template <class Plain>
void show(const Plain& value) {
  write(1, &value, sizeof value);
}

} // namespace

int main(int count, char** arguments) {
  if (count < 4) {
    for (const char* source : sources)
      for (const auto& read : reads) std::cout << source << '_' << read.name << '\n';
    return 0;
  }
  const size_t which = std::stoul(arguments[1]), source = which / std::size(reads);
  if (source == 1) std::ios::sync_with_stdio(false);
  std::stringstream text;
  if (source == 2) text << arguments[2];
  Stream in = source == 2 ? text : std::cin;
  if (source != 2) std::cout << "prompt";
  reads[which % std::size(reads)].read(in);
  show(number), show(small), show(large), show(letter), show(array), show(in.rdstate());
  write(1, word.c_str(), word.size() + 1);
  write(1, line.c_str(), line.size() + 1);
}
