#include "api/clew.h"

#include <doctest/doctest.h>

using namespace clew;

TEST_CASE("an answer is found, saved, loaded and run through the C++ interface") {
  const Goals goals{.find_output = {"Access granted"}};
  StopFlag solving, running;
  const Solution solution = solve({.program = CLEW_GUESTS "/crackme"}, goals, {}, solving);
  REQUIRE(solution.status == Solution::Status::Found);
  const SavedResult saved = load_result(save_result(solution.launch, goals, CLEW_GUESTS "/answer").folder);
  CHECK(saved.goals.find_output == goals.find_output);
  CHECK(run_program(saved.launch, {}, running).output == "Name and serial: Access granted\n");
}

TEST_CASE("sizes are read as people write them") {
  for (const char* text : {"1536M", "1.5G", "1.5gb", "1.5 GiB", "1610612736"})
    CHECK(parse_size(text) == uint64_t{3} << 29);
  for (const char* text : {"", "G", "-1G", "1,5G", "1e99"}) CHECK_THROWS_AS(parse_size(text), UserError);
}
