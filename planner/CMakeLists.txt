weir_library(planner FOLDERS binder catalog definitions logical optimiser pg_catalog physical USES weir_parser
             PRIVATE Boost::headers)
