set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# The programs and the shared library are made of the same objects. Hidden symbols keep calls between them direct.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let a clone in another folder reuse the cache. Precompiled headers need the sloppiness.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 ${CCACHE})
endif()

set(WEIR_UNITY_BYTES 45000 CACHE STRING "How much source is compiled as one unit; 0 compiles each file alone")

# A precompiled header serves only code that has its options, and some libraries ask for -pthread.
add_compile_options(-pthread)
# g++ spends a fifth of its time collecting garbage unless it may use 1 GiB. ccache needs clang's headers undated.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:--param=ggc-min-heapsize=1048576>
                    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

set(WEIR_SANITIZE "" CACHE STRING "A list for -fsanitize, such as address,undefined")
if(WEIR_SANITIZE)
  add_compile_options(-fsanitize=${WEIR_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -Og -g1
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${WEIR_SANITIZE})
endif()
option(WEIR_FUZZ "Build the fuzz targets with libFuzzer, which needs clang" OFF)
if(WEIR_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -w)
endif()
if(WEIR_SANITIZE STREQUAL thread)
  add_compile_options(-Wno-tsan)  # of a fence in Asio
endif()

# g++ takes the sources of a unity group for headers, and so objects to their anonymous namespaces. The other
# warnings that are off for it are false alarms of g++ 12 inside std::string and std::optional.
set(WEIR_WARNINGS -Wall -Wextra -Werror -Wno-missing-field-initializers
                  $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage -Wno-restrict -Wno-maybe-uninitialized -Wno-array-bounds
                  -Wno-stringop-overflow -Wno-stringop-overread>)
