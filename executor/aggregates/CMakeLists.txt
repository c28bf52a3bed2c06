weir_library(aggregates USES weir_synopses PRIVATE Boost::headers)
