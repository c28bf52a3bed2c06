weir_library(aggregates HOT USES weir_synopses PRIVATE Boost::headers)
