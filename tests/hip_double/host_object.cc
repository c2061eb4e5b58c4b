#include "tests/hip_double/host_object.h"

#include <dlfcn.h>
#include <gelf.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "common/base/error.h"

namespace hip_double {
namespace {

struct Symbol {
  std::string name;
  std::span<char> bytes;
  std::string section;
};

std::vector<Symbol> ReadSymbols(std::string& code, void* library) {
  const link_map* loaded = nullptr;
  dlinfo(library, RTLD_DI_LINKMAP, &loaded);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(code.data(), code.size()), elf_end);
  size_t section_names = 0;
  elf_getshdrstrndx(elf.get(), &section_names);
  const auto section_name = [&](size_t section) {
    const Elf64_Shdr* header = elf64_getshdr(elf_getscn(elf.get(), section));
    return header ? elf_strptr(elf.get(), section_names, header->sh_name) : "";
  };

  std::vector<Symbol> symbols;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    const Elf64_Shdr& header = *elf64_getshdr(section);
    if (header.sh_type != SHT_SYMTAB) continue;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      if (symbol.st_size == 0) continue;
      symbols.push_back(
          {elf_strptr(elf.get(), header.sh_link, symbol.st_name),
           {reinterpret_cast<char*>(loaded->l_addr + symbol.st_value), symbol.st_size},
           section_name(symbol.st_shndx)});
    }
  }
  return symbols;
}

const Symbol* Find(const std::vector<Symbol>& symbols, std::string_view name) {
  const auto found = std::ranges::find(symbols, name, &Symbol::name);
  return found == symbols.end() ? nullptr : &*found;
}

std::span<char> Require(const std::vector<Symbol>& symbols, std::string_view name) {
  const Symbol* symbol = Find(symbols, name);
  if (symbol == nullptr) throw tuner::Error("the object lacks {}", name);
  return symbol->bytes;
}

// How the mangled names of a function's static variables begin.
std::string LocalPrefix(const std::string& function) {
  return function.starts_with("_Z") ? fmt::format("_ZZ{}E", function.substr(2))
                                    : fmt::format("_ZZ{}{}E", function.size(), function);
}

std::vector<std::span<char>> SharedArrays(const std::vector<Symbol>& symbols,
                                          const std::string& prefix) {
  const std::string bounds = fmt::format("{}{}", kBoundsName.size(), kBoundsName);
  const auto in_a_kernel = [&](const Symbol& array) {
    return std::ranges::any_of(symbols, [&](const Symbol& other) {
      return other.name.ends_with(bounds) &&
             array.name.starts_with(other.name.substr(0, other.name.size() - bounds.size()));
    });
  };
  std::vector<std::span<char>> arrays;
  for (const Symbol& symbol : symbols) {
    if (symbol.section == kSharedSection &&
        (symbol.name.starts_with(prefix) || !in_a_kernel(symbol))) {
      arrays.push_back(symbol.bytes);
    }
  }
  return arrays;
}

}  // namespace

size_t HostKernel::SharedBytes() const {
  size_t bytes = 0;
  for (const std::span<char>& array : shared) bytes += array.size();
  return bytes;
}

HostObject::HostObject(std::string code)
    : file_(memfd_create("kernels", MFD_CLOEXEC)), library_(nullptr, dlclose) {
  tuner::WriteAll(file_.get(), code);
  library_.reset(dlopen(fmt::format("/proc/self/fd/{}", file_.get()).c_str(), RTLD_NOW));
  if (!library_) throw tuner::Error("{}", dlerror());

  const std::vector<Symbol> symbols = ReadSymbols(code, library_.get());
  arch_ = Require(symbols, "hip_double_arch").data();
  for (const Symbol& declared : symbols) {
    if (declared.section == ".data" || declared.section == ".bss") {
      variables_[declared.name] = declared.bytes;
    }
    if (declared.section != kEntrySection) continue;
    const auto* entry = reinterpret_cast<const Entry*>(declared.bytes.data());
    const auto function = std::ranges::find_if(
        symbols, [&](const Symbol& symbol) { return symbol.bytes.data() == entry->function; });
    if (function == symbols.end()) continue;
    const std::string prefix = LocalPrefix(function->name);
    const Symbol* bounds =
        Find(symbols, fmt::format("{}{}{}", prefix, kBoundsName.size(), kBoundsName));
    if (bounds == nullptr) continue;
    const unsigned* end = entry->argument_bytes;
    while (*end != 0) ++end;
    kernels_.push_back(
        {.symbol = function->name,
         .entry = *entry,
         .argument_bytes = {entry->argument_bytes, end},
         .max_threads = static_cast<unsigned>(bounds->bytes.size()),
         .shared = SharedArrays(symbols, prefix),
         .dynamic_shared = Require(symbols, "hip_double_dynamic_shared"),
         .context = reinterpret_cast<Context*>(Require(symbols, "hip_double_context").data()),
         .wave_size = static_cast<int>(Require(symbols, "hip_double_lanes").size())});
  }
}

std::string CopyElf(const void* image) {
  const char* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, ELFMAG, SELFMAG) != 0) return "";
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof(header));
  return {bytes, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)};
}

}  // namespace hip_double
