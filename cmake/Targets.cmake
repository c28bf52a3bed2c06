# Makes a precompiled header for the targets that are compiled with the given options.
function(weir_precompiled_header name)
  cmake_parse_arguments(ARG "" "" "HEADERS;OPTIONS;USES" ${ARGN})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_compile_options(${name} PRIVATE ${WEIR_WARNINGS} ${ARG_OPTIONS})
  target_link_libraries(${name} PRIVATE fmt::fmt ${ARG_USES})
  target_precompile_headers(${name} PRIVATE
    <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cmath> <cstring> <deque> <filesystem> <functional> <list> <map>
    <memory> <mutex> <numeric> <optional> <ranges> <set> <span> <string> <string_view> <unordered_map> <utility> <variant>
    <vector> <fmt/core.h> ${ARG_HEADERS})
endfunction()

# For code that rows pass through. g++ 12 vectorises few loops below -O3, and when it vectorises straight-line code
# it copies small structs through the stack, which stalls. In a unity group it would also run out of its budget for
# inlining, and call even push_back.
set(WEIR_HOT_OPTIONS $<$<CONFIG:Release>:-O3 -fno-tree-slp-vectorize>
                     $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:--param=inline-unit-growth=100>)
weir_precompiled_header(weir_pch)
weir_precompiled_header(weir_pch_hot OPTIONS ${WEIR_HOT_OPTIONS})

# Adds sources to a target in unity groups, so that the templates that they share are compiled once for a group.
# Unlike CMake's own groups these go by size, which bounds the cost of an edit. They also stay within a folder, since
# a program links a group whole, with every library that it needs.
function(weir_sources target)
  set(group 0)
  set(bytes 0)
  foreach(source ${ARGN})
    get_source_file_property(stands_alone ${source} SKIP_UNITY_BUILD_INCLUSION)
    if(stands_alone OR WEIR_UNITY_BYTES EQUAL 0)
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    file(SIZE ${source} size)
    math(EXPR bytes "${bytes} + ${size}")
    cmake_path(GET source PARENT_PATH folder)
    if(DEFINED includes_${group} AND (bytes GREATER WEIR_UNITY_BYTES OR NOT folder STREQUAL last_folder))
      math(EXPR group "${group} + 1")
      set(bytes ${size})
    endif()
    set(last_folder ${folder})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(APPEND includes_${group} "#include \"${source}\"\n")
  endforeach()
  foreach(number RANGE ${group})
    if(DEFINED includes_${number})
      file(CONFIGURE OUTPUT ${target}_${number}.cpp CONTENT "${includes_${number}}")
      target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}_${number}.cpp)
    endif()
  endforeach()
endfunction()

# In a program, a library may use any other that the program has. So each is also linked whole and alone, with only
# what it declares, and a wrong dependency fails there.
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/link_check.cpp CONTENT "int main() {}\n")
add_library(link_check OBJECT EXCLUDE_FROM_ALL ${CMAKE_BINARY_DIR}/link_check.cpp)
function(weir_link_check library)
  if(WEIR_SANITIZE OR WEIR_FUZZ)
    return()
  endif()
  add_executable(${library}_links $<TARGET_OBJECTS:link_check> $<TARGET_OBJECTS:${library}>)
  target_link_libraries(${library}_links PRIVATE ${library})
  set_target_properties(${library}_links PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/link_checks)
endfunction()

# Makes the library weir_<name> from the current folder's sources, less any main.cpp.
# FOLDERS adds the sources of sub-folders; USES are public dependencies and PRIVATE the rest. HOT is for code that
# rows pass through. ALONE names sources that stay out of the unity groups, since they are slow to compile, set
# a library's macros, or name every connector.
function(weir_library name)
  cmake_parse_arguments(ARG "HOT" "" "FOLDERS;ALONE;USES;PRIVATE" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  set_source_files_properties(${ARG_ALONE} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  add_library(weir_${name} STATIC)
  weir_sources(weir_${name} ${sources})
  target_include_directories(weir_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(weir_${name} PRIVATE ${WEIR_WARNINGS})
  if(ARG_HOT)
    target_compile_options(weir_${name} PRIVATE ${WEIR_HOT_OPTIONS})
    target_precompile_headers(weir_${name} REUSE_FROM weir_pch_hot)
  else()
    target_precompile_headers(weir_${name} REUSE_FROM weir_pch)
  endif()
  target_link_libraries(weir_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
  weir_link_check(weir_${name})
endfunction()

# Makes a program from the current folder's main.cpp.
function(weir_program name)
  add_executable(${name} main.cpp)
  # It must be optimised like the rest: the linker keeps its copy of each template for the whole program.
  target_compile_options(${name} PRIVATE ${WEIR_WARNINGS})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # Sanitizers bring their own allocator.
  if(NOT WEIR_SANITIZE)
    target_link_libraries(${name} PRIVATE PkgConfig::jemalloc)
    target_link_options(${name} PRIVATE LINKER:--undefined=malloc_conf LINKER:--export-dynamic-symbol=malloc_conf)
  endif()
endfunction()
