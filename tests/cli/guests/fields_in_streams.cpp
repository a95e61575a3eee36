// The same in C++, where a field that is no number throws.
#include <iostream>
#include <map>
#include <sstream>
#include <string>

int main() {
  std::string line, pair;
  std::getline(std::cin, line);
  std::istringstream pairs(line);
  std::map<std::string, int> settings;
  while (std::getline(pairs, pair, ';')) {
    const size_t sign = pair.find('=');
    if (sign == pair.npos) return 1;
    settings[pair.substr(0, sign)] = std::stoi(pair.substr(sign + 1));
  }
  if (settings["width"] == 640 && settings["height"] == 480) std::cout << "WIN\n";
}
