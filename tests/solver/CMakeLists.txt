clew_test(solver USES solver)
