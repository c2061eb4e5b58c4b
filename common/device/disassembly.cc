#include "common/device/disassembly.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <gelf.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "common/device/rtc_api.h"

namespace tuner {
namespace {

struct Function {
  std::string name;
  std::string_view code;
};

// They point into `object`.
std::vector<Function> ReadFunctions(std::string& object) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(object.data(), object.size()), elf_end);
  std::vector<Function> functions;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr table;
    if (gelf_getshdr(section, &table) == nullptr || table.sh_type != SHT_SYMTAB) continue;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      GElf_Shdr text;
      const char* name = elf_strptr(elf.get(), table.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || name == nullptr ||
          gelf_getshdr(elf_getscn(elf.get(), symbol.st_shndx), &text) == nullptr) {
        continue;
      }
      const size_t offset =
          std::min(text.sh_offset + symbol.st_value - text.sh_addr, object.size());
      functions.push_back({name, std::string_view(object).substr(offset, symbol.st_size)});
    }
  }
  return functions;
}

// What the disassembler's callbacks work on.
struct Listing {
  static uint64_t Read(uint64_t from, char* to, uint64_t bytes, void* self) {
    const std::string_view code = static_cast<Listing*>(self)->code;
    return code.copy(to, bytes, std::min<uint64_t>(from, code.size()));
  }
  static void Print(const char* instruction, void* self) {
    static_cast<Listing*>(self)->text += fmt::format("{}\n", instruction);
  }
  static void Annotate(uint64_t /*address*/, void* /*self*/) {}

  std::string_view code;
  std::string text;
};

}  // namespace

std::string DisassembleAmd(std::string object, const std::string& arch) {
  void* comgr = LoadedComgr();
  if (comgr == nullptr) return "";
  // As in amd_comgr.h, where a handle is a struct of one uint64_t.
  using Create = int(const char*, decltype(&Listing::Read), decltype(&Listing::Print),
                     decltype(&Listing::Annotate), uint64_t*);
  auto* create = reinterpret_cast<Create*>(dlsym(comgr, "amd_comgr_create_disassembly_info"));
  auto* next = reinterpret_cast<int (*)(uint64_t, uint64_t, void*, uint64_t*)>(
      dlsym(comgr, "amd_comgr_disassemble_instruction"));
  auto* destroy =
      reinterpret_cast<int (*)(uint64_t)>(dlsym(comgr, "amd_comgr_destroy_disassembly_info"));
  const std::string isa = "amdgcn-amd-amdhsa--" + arch;
  uint64_t handle = 0;
  if (create == nullptr || next == nullptr || destroy == nullptr ||
      create(isa.c_str(), Listing::Read, Listing::Print, Listing::Annotate, &handle) != 0) {
    return "";
  }
  Listing listing;
  for (const Function& function : ReadFunctions(object)) {
    listing.text += function.name + ":\n";
    listing.code = function.code;
    for (uint64_t at = 0, bytes = 0; at < function.code.size(); at += bytes) {
      if (next(handle, at, &listing, &bytes) == 0 && bytes != 0) continue;
      listing.text += "\t; a word that the disassembler does not know\n";
      bytes = sizeof(uint32_t);
    }
  }
  destroy(handle);
  return listing.text;
}

}  // namespace tuner
