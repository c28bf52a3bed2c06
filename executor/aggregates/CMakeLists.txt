weir_library(aggregates HOT USES weir_sketches weir_synopses PRIVATE Boost::headers)
