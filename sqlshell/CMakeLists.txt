weir_library(sqlshell FOLDERS input output USES weir_common
             PRIVATE weir_server PkgConfig::libpq PkgConfig::libedit PkgConfig::utf8proc Threads::Threads)
weir_program(weir weir_sqlshell weir_server CLI11::CLI11)
