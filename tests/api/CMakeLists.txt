clew_test(api USES api)
clew_guest(test_api x86_64 ${PROJECT_SOURCE_DIR}/examples/crackme.c crackme -O1)
