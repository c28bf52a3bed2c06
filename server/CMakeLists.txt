weir_library(server FOLDERS pgwire USES weir_engine spdlog::spdlog PRIVATE weir_connectors Boost::headers OpenSSL::SSL
             Threads::Threads)
target_compile_definitions(weir_server INTERFACE WEIR_VERSION="${PROJECT_VERSION}")
weir_program(weir-server weir_server CLI11::CLI11)
