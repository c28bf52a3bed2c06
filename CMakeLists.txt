cmake_minimum_required(VERSION 3.25)
project(weir VERSION 0.1.0 LANGUAGES CXX)

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Targets.cmake)

foreach(folder common grammar parser planner executor upgrade storage connectors engine libweir server sqlshell flink packaging)
  add_subdirectory(${folder})
endforeach()

# It gets Weir's allocator, since it does little but allocate.
add_executable(bare_consumer EXCLUDE_FROM_ALL bench/peers/bare_consumer.cpp)
target_link_libraries(bare_consumer PRIVATE PkgConfig::rdkafka PkgConfig::jemalloc)

enable_testing()
add_subdirectory(tests)
