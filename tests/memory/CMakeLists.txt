clew_test(memory USES memory)
