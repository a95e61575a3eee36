clew_test(jit USES cpu)
target_sources(test_jit PRIVATE ../instructions/bare_machine.cpp)
