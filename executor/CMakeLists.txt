add_subdirectory(sketches)
add_subdirectory(functions)
add_subdirectory(state)
add_subdirectory(aggregates)
weir_library(executor HOT FOLDERS dataflow expressions input joins operators over patterns scheduler windows
             USES weir_planner weir_functions weir_aggregates weir_state Threads::Threads PRIVATE Boost::headers)
