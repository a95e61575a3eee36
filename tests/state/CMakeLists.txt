clew_test(state USES os search)
clew_guest(test_state x86_64 guests/dispatch.c dispatch -O0)
clew_guest(test_state x86_64 guests/sum.c sum -O0)
