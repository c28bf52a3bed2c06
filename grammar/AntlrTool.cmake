# Sets antlr_tool to a command whose output compiles against the installed runtime, of version ANTLR_VERSION.
# Tools and runtimes before 4.10 go together; later ones must be of the same release. Some distributions ship
# a pair that doesn't fit, and then the runtime's own tool comes from Maven.

function(antlr_generation text result)
  string(REGEX MATCH "4\\.[0-9]+" release "${text}")
  if(release AND release VERSION_LESS 4.10)
    set(release 4.9)
  endif()
  set(${result} "${release}" PARENT_SCOPE)
endfunction()

find_program(ANTLR4_TOOL antlr4 REQUIRED)
execute_process(COMMAND ${ANTLR4_TOOL} OUTPUT_VARIABLE banner)
antlr_generation("${banner}" tool_generation)
antlr_generation("${ANTLR_VERSION}" runtime_generation)

if(tool_generation STREQUAL runtime_generation)
  set(antlr_tool ${ANTLR4_TOOL})
else()
  set(jar ${CMAKE_CURRENT_BINARY_DIR}/antlr4-${ANTLR_VERSION}-complete.jar)
  if(NOT EXISTS ${jar})
    message(STATUS "The antlr4 tool does not fit runtime ${ANTLR_VERSION}: fetching that version with Maven")
    find_program(MAVEN mvn REQUIRED)
    execute_process(
      COMMAND ${MAVEN} --batch-mode --quiet dependency:copy -Dartifact=org.antlr:antlr4:${ANTLR_VERSION}:jar:complete
              -DoutputDirectory=${CMAKE_CURRENT_BINARY_DIR}
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  find_program(JAVA java REQUIRED)
  set(antlr_tool ${JAVA} -jar ${jar})
endif()
