cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

foreach(folder common grammar parser planner executor storage connectors engine server sqlshell)
  add_subdirectory(${folder})
endforeach()

enable_testing()
add_subdirectory(tests)
