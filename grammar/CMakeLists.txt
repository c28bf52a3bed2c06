find_package(antlr4-runtime CONFIG REQUIRED)
include(AntlrTool.cmake)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
set(sources ${generated}/grammar/WeirLexer.cpp ${generated}/grammar/WeirParser.cpp)
add_custom_command(
  OUTPUT ${sources} ${generated}/grammar/WeirLexer.h ${generated}/grammar/WeirParser.h
  COMMAND ${antlr_tool} -Dlanguage=Cpp -Werror -no-listener -package weir_grammar -o ${generated}/grammar
          WeirLexer.g4 WeirParser.g4
  DEPENDS WeirLexer.g4 WeirParser.g4
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the lexer and the parser"
  VERBATIM)

add_custom_target(weir_grammar_sources DEPENDS ${sources})
add_library(weir_grammar STATIC ${sources})
target_include_directories(weir_grammar SYSTEM PUBLIC ${generated} ${ANTLR4_INCLUDE_DIR})
# Older tools put u8"" literals into std::string. Nobody reads the generated code's warnings or steps through it.
target_compile_options(weir_grammar PRIVATE -fno-char8_t -w -g0)
target_link_libraries(weir_grammar PUBLIC antlr4_shared)
