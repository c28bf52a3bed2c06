# Makes the library weir_<name> from the current folder's sources, less any main.cpp.
# FOLDERS adds the sources of sub-folders; USES are public dependencies and PRIVATE the rest. HOT is for code
# that rows pass through: g++ 12 vectorises few loops below -O3, and when it vectorises straight-line code it
# copies small structs through the stack, which stalls.
function(weir_library name)
  cmake_parse_arguments(ARG "HOT" "" "FOLDERS;USES;PRIVATE" ${ARGN})
  list(TRANSFORM ARG_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${ARG_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(NOT sources)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  endif()
  add_library(weir_${name} STATIC ${sources})
  target_include_directories(weir_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(weir_${name} PRIVATE ${WEIR_WARNINGS})
  if(ARG_HOT)
    target_compile_options(weir_${name} PRIVATE $<$<CONFIG:Release>:-O3 -fno-tree-slp-vectorize>)
  endif()
  target_link_libraries(weir_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_PRIVATE})
endfunction()

# Makes a program from the current folder's main.cpp.
function(weir_program name)
  add_executable(${name} main.cpp)
  target_compile_options(${name} PRIVATE ${WEIR_WARNINGS})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # Sanitizers bring their own allocator.
  if(NOT WEIR_SANITIZE)
    target_link_libraries(${name} PRIVATE PkgConfig::jemalloc)
    target_link_options(${name} PRIVATE LINKER:--undefined=malloc_conf LINKER:--export-dynamic-symbol=malloc_conf)
  endif()
endfunction()
