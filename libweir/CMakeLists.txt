# The C interface as a static library, for the shared one and for Flink's.
weir_library(embedded HOT FOLDERS plan runtime
             USES weir_intake weir_output PRIVATE weir_upgrade PkgConfig::xxhash)

# Its ABI only grows, so its major version stays.
add_library(libweir SHARED $<TARGET_OBJECTS:weir_embedded>)
target_link_libraries(libweir PRIVATE weir_embedded)
target_link_options(libweir PRIVATE LINKER:--as-needed LINKER:--no-undefined
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_include_directories(libweir INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(libweir PROPERTIES OUTPUT_NAME weir SOVERSION 1 LINKER_LANGUAGE CXX
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
