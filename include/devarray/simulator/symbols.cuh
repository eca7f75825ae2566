// Finds a kernel's name for an error message.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace devarray::simulator {

/// The mangled name of a function, from its file's symbol table; empty if that was stripped.
/// `dladdr` alone misses whatever isn't exported.
inline std::string symbol_at(const void* function) {
  Dl_info info{};
  link_map* module = nullptr;
  if (dladdr1(function, &info, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP) == 0) return {};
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
  const auto address = reinterpret_cast<Elf64_Addr>(function) - module->l_addr;
  for (const auto& section : sections) {
    if (section.sh_type != SHT_SYMTAB) continue;
    for (const auto& symbol : read(Elf64_Sym{}, section.sh_offset, section.sh_size)) {
      if (symbol.st_value != address || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
      const auto& names = sections.at(section.sh_link);
      const auto text = read(char{}, names.sh_offset, names.sh_size);
      return &text.at(symbol.st_name);
    }
  }
  return {};
}

}  // namespace devarray::simulator
