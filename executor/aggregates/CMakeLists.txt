weir_library(aggregates HOT ALONE extremes.cpp USES weir_sketches weir_synopses PRIVATE Boost::headers)
