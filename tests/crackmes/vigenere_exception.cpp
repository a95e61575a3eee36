// crackme: {"success": "Welcome, agent", "options": ["--", "@sym:24"]}
// Checks the reversed Vigenere encryption of a braced word, and rejects bad input with exceptions.
#include <algorithm>
#include <cctype>
#include <iostream>
#include <stdexcept>
#include <string>

namespace {
std::string unwrap(const std::string& text) {
  std::size_t brace = text.find('{');
  if (brace == std::string::npos || text.substr(0, brace) != "spy" || text.back() != '}')
    throw std::invalid_argument("bad format");
  return text.substr(brace + 1, text.size() - brace - 2);
}

std::string encrypt(const std::string& word, const std::string& key) {
  std::string cipher;
  for (unsigned char letter : word) {
    if (!std::islower(letter)) throw std::invalid_argument("small letters only");
    int shift = key[cipher.size() % key.size()] - 'a';
    cipher += static_cast<char>('a' + (letter - 'a' + shift) % 26);
  }
  std::reverse(cipher.begin(), cipher.end());
  return cipher;
}
} // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("one code word, please");
    if (encrypt(unwrap(argv[1]), "lemon") != "pyosrtgvsmy") throw std::runtime_error("unknown code word");
    std::cout << "Welcome, agent\n";
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "Rejected: " << error.what() << '\n';
    return 1;
  }
}
