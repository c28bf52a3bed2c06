weir_library(aggregates HOT ALONE extremes.cpp USES weir_sketches weir_state PRIVATE Boost::headers)
