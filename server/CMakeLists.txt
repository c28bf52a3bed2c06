weir_library(server FOLDERS base http http/auth http/protocol http/routes pgwire
             ALONE server.cpp http/protocol/request.cpp USES weir_engine spdlog::spdlog
             PRIVATE weir_connectors Boost::headers OpenSSL::SSL Threads::Threads ZLIB::ZLIB ${WSLAY_LIBRARY})
weir_embed(weir_server ${CMAKE_CURRENT_SOURCE_DIR}/http/files.txt ${PROJECT_SOURCE_DIR}/console/files.txt)
target_compile_definitions(weir_server INTERFACE WEIR_VERSION="${PROJECT_VERSION}")
weir_program(weir-server weir_server CLI11::CLI11)
