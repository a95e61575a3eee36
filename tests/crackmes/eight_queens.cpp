// crackme: {"success": "Peace on the board", "options": []}
// Checks that eight numbers place queens that do not attack each other, with the first in column three.
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {
constexpr int board_size = 8;

bool is_peaceful(const std::vector<int>& columns) {
  for (int row = 0; row < board_size; row++) {
    for (int earlier = 0; earlier < row; earlier++) {
      int distance = std::abs(columns[row] - columns[earlier]);
      if (distance == 0 || distance == row - earlier) return false;
    }
  }
  return true;
}
} // namespace

int main() {
  std::vector<int> columns;
  std::cout << "Place your queens: ";
  for (int column = 0; columns.size() < board_size && std::cin >> column;) {
    if (column < 1 || column > board_size) break;
    columns.push_back(column);
  }
  bool solved = columns.size() == board_size && columns.front() == 3 && is_peaceful(columns);
  std::cout << (solved ? "Peace on the board" : "War") << '\n';
  return solved ? 0 : 1;
}
