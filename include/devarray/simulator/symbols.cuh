// Finds the names of kernels and variables, for messages.
#pragma once

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace devarray::simulator {

struct symbol {
  std::string mangled;  ///< Empty if none was found.
  const std::byte* begin = nullptr;
  std::size_t bytes = 0;
};

/// The function or variable around `address`, from its file's symbol table, unless that was
/// stripped. `dladdr` alone misses whatever isn't exported.
inline symbol symbol_around(const void* address) {
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return {};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      std::fopen(*module->l_name != '\0' ? module->l_name : "/proc/self/exe", "rb"), std::fclose);
  if (!file) return {};

  const auto read = [&]<class T>(T /*type*/, std::size_t offset, std::size_t bytes) {
    std::vector<T> items(bytes / sizeof(T));
    const bool found =
        !items.empty() && std::fseek(file.get(), static_cast<long>(offset), SEEK_SET) == 0;
    items.resize(found ? std::fread(items.data(), sizeof(T), items.size(), file.get()) : 0);
    return items;
  };
  const auto header = read(Elf64_Ehdr{}, 0, sizeof(Elf64_Ehdr)).at(0);
  const auto sections = read(Elf64_Shdr{}, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (const auto& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const auto& entry : read(Elf64_Sym{}, section.sh_offset, section.sh_size)) {
      const auto offset = reinterpret_cast<Elf64_Addr>(address) - module->l_addr - entry.st_value;
      if (offset >= entry.st_size || ELF64_ST_TYPE(entry.st_info) == STT_TLS) continue;
      const auto& names = sections.at(section.sh_link);
      const auto text = read(char{}, names.sh_offset, names.sh_size);
      return {&text.at(entry.st_name), static_cast<const std::byte*>(address) - offset,
              entry.st_size};
    }
  }
  return {};
}

/// "_Z4stepILi2EEvPf" gives "step<2>". Long template arguments are left out.
inline std::string short_name(const std::string& mangled) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      mangled.starts_with("_Z") ? abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr)
                                : nullptr,
      std::free);
  std::string name = demangled ? demangled.get() : mangled;
  for (const std::string_view noise : {"void ", "(anonymous namespace)::"}) {
    if (const auto at = name.find(noise); at != std::string::npos) name.erase(at, noise.size());
  }
  constexpr std::size_t longest = 60;
  std::size_t end = 0;
  for (int depth = 0; end < name.size() && (depth > 0 || name[end] != '('); ++end) {
    depth += int{name[end] == '<'} - int{name[end] == '>'};
  }
  return name.substr(0, end <= longest ? end : name.find_first_of("<("));
}

inline std::string kernel_label(const void* kernel, const char* otherwise) {
  const std::string name = short_name(symbol_around(kernel).mangled);
  return !name.empty() ? name : *otherwise != '\0' ? otherwise : "(unnamed)";
}

}  // namespace devarray::simulator
