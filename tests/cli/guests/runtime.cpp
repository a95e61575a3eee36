// Checks its input as C++ programs do, in the way that its argument names.
#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace {

bool doors() {
  const std::map<std::string, int> known{{"cellar", 1}, {"a_rather_long_corridor", 64}};
  std::string name;
  int number = 0;
  try {
    if (std::cin >> name >> number && known.at(name) * 64 == number && number > 1000) throw number;
  } catch (const std::out_of_range&) {
    return false;
  } catch (int) {
    return true;
  }
  return false;
}

bool lines() {
  std::string name, serial;
  std::getline(std::getline(std::cin, name), serial);
  std::reverse(name.begin(), name.end());
  try {
    return name == "ecalevoL adA" && std::stoi(serial) * 3 == 370368;
  } catch (const std::exception&) {
    return false;
  }
}

bool command() {
  std::string line, verb;
  int left = 0, right = 0;
  std::getline(std::cin, line);
  std::istringstream words(line);
  return words >> verb >> left >> right && verb == "add" && left + right == 137 && left - right == 7;
}

bool unsynchronised() {
  std::ios::sync_with_stdio(false);
  std::vector<long> numbers(3);
  std::cout << "numbers: ";
  for (long& number : numbers) std::cin >> number;
  return numbers[0] == 12345 && numbers[1] == -9 && numbers[2] == numbers[0] * numbers[1];
}

/// Only a number that is too large both fails and stores something.
bool overflow() {
  int number = 0;
  return !(std::cin >> number) && number < 0;
}

bool impossible() {
  int number = 0;
  return std::cin >> number && number * 2 == 7;
}

} // namespace

int main(int count, char** arguments) {
  const std::map<std::string, bool (*)()> checks{{"doors", doors},       {"lines", lines},
                                                 {"command", command},   {"unsynchronised", unsynchronised},
                                                 {"overflow", overflow}, {"impossible", impossible}};
  std::cout << (count == 2 && checks.at(arguments[1])() ? "Granted" : "Denied") << std::endl;
}
