clew_test(term USES solver)
