clew_test(state USES os)
clew_guest(test_state x86_64 guests/sum.c sum -O0)
