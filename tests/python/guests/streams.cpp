// Reads a word and a number through the C++ library.
#include <iostream>
#include <string>

int main() {
  std::string word;
  int number = 0;
  std::cin >> word >> number;
  std::cout << (word == "thread" && number * 3 == 369 ? "Access granted" : "Access denied") << '\n';
}
