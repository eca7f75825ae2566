#include "source_lines.hpp"

#include "../driver/process.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <map>
#include <sstream>

namespace devarray::tools {
namespace {

/// "path:line", for an address and each call that it was inlined into.
using frames = std::vector<std::string>;

std::map<const void*, frames>& known() {
  static auto& all = *new std::map<const void*, frames>;
  return all;
}

/// With -a, addr2line begins each answer with the address.
void read_answers(const std::string& text, std::span<const void* const> asked) {
  std::istringstream lines(text);
  std::size_t count = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("0x")) {
      ++count;
    } else if (count > 0 && count <= asked.size() && line.starts_with('/')) {
      known()[asked[count - 1]].push_back(line);
    }
  }
}

/// Lower is of more use to the reader.
int remoteness(const std::string& path) {
  const auto has = [&](const char* part) { return path.find(part) != std::string::npos; };
  if (has("/devarray/simulator/") || has("/tools/observe/")) return 3;
  if (has("/include/c++/") || has("/include/cccl/") || has("/include/cuda_") ||
      path.starts_with("/usr/include/"))
    return 2;
  return has("/include/devarray/") ? 1 : 0;
}

}  // namespace

std::string source_line::text() const {
  return file.empty() ? "an unknown line" : file + ':' + std::to_string(line);
}

void learn_lines(std::span<const void* const> return_addresses) {
  struct question {
    command words{"addr2line", "-a", "-i"};
    std::vector<const void*> asked;
  };
  std::map<std::string, question> by_file;
  for (const void* const address : return_addresses) {
    Dl_info info{};
    link_map* module = nullptr;
    if (!known().try_emplace(address).second) continue;
    if (dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) continue;
    question& own =
        by_file[*module->l_name != '\0' ? module->l_name
                                        : std::filesystem::read_symlink("/proc/self/exe").string()];
    std::ostringstream offset;
    offset << std::hex << reinterpret_cast<std::uintptr_t>(address) - module->l_addr - 1;
    own.words.push_back(offset.str());
    own.asked.push_back(address);
  }
  for (auto& [file, own] : by_file) try {
      const scratch_folder scratch;
      run(own.words += {"-e", file}, scratch / "lines");
      read_answers(read_file(scratch / "lines"), own.asked);
    } catch (const std::system_error& error) {
      std::fprintf(stderr, "devarray-sim: lines are unknown: %s\n", error.what());
    }
}

source_line line_of(std::span<const void* const> return_addresses) {
  learn_lines(return_addresses);
  frames all;
  for (const void* const address : return_addresses) all += known()[address];
  if (all.empty()) return {};
  const std::string& best = *std::ranges::min_element(all, {}, remoteness);
  const std::size_t name = best.rfind('/') + 1;
  const std::size_t colon = best.rfind(':');
  return {best.substr(name, colon - name), std::strtoul(best.c_str() + colon + 1, nullptr, 10)};
}

source_line line_of(const void* return_address) { return line_of({&return_address, 1}); }

source_line line_of_caller() {
  std::array<void*, 32> calls{};
  const int count = backtrace(calls.data(), calls.size());
  return line_of(std::span(calls).first(static_cast<std::size_t>(count)));
}

}  // namespace devarray::tools
