// Stands in for libFuzzer: it gives a target each file of a folder once.

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/fuzz/target.h"

int main(int argc, char** argv) {
  if (argc != 2) weir::fuzz::fail("give the folder of a corpus");
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(argv[1])) {
    std::stringstream content;
    content << std::ifstream(file.path(), std::ios::binary).rdbuf();
    const std::string bytes = content.str();
    fmt::print(stderr, "{}\n", file.path().string());
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    ++count;
  }
  return count > 0 ? 0 : 1;
}
