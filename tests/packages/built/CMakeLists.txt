# Stands in for the project when a test makes the wheel, so that nothing is compiled a second time.
cmake_minimum_required(VERSION 3.25)
project(built LANGUAGES NONE)
install(SCRIPT $ENV{CLEW_BUILD}/cmake_install.cmake COMPONENT wheel)
