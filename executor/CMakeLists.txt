add_subdirectory(sketches)
add_subdirectory(functions)
add_subdirectory(synopses)
add_subdirectory(aggregates)
weir_library(executor HOT FOLDERS expressions operators over patterns scheduler windows
             USES weir_planner weir_functions weir_aggregates weir_synopses Threads::Threads PRIVATE Boost::headers)
