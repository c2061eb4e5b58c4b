#include <elf.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "tests/hip_double/host_object.h"
#include "tests/hip_double/settings.h"

namespace hip_double {
namespace {

constexpr Elf64_Word kMetadataNoteType = 32;
constexpr char kNoteOwner[] = "AMDGPU";

nlohmann::json Describe(const HostKernel& kernel) {
  nlohmann::json arguments;
  for (const unsigned bytes : kernel.argument_bytes) {
    arguments.push_back({{".size", bytes}, {".value_kind", "by_value"}});
  }
  arguments.push_back({{".size", 8}, {".value_kind", "hidden_global_offset_x"}});
  return {{".name", kernel.symbol},
          {".symbol", kernel.symbol + ".kd"},
          {".args", arguments},
          {".vgpr_count", Setting("KERNEL_REGISTERS", 32)},
          {".sgpr_count", 16},
          {".group_segment_fixed_size", kernel.SharedBytes()},
          {".private_segment_fixed_size", 0},
          {".max_flat_workgroup_size", kernel.max_threads},
          {".wavefront_size", kernel.wave_size}};
}

void Pad(std::string& code, size_t alignment) {
  code.resize((code.size() + alignment - 1) / alignment * alignment);
}

template <typename Structure>
void Append(std::string& code, const Structure& structure) {
  code.append(reinterpret_cast<const char*>(&structure), sizeof(structure));
}

}  // namespace

void AddMetadata(std::string& code, const std::vector<HostKernel>& kernels) {
  nlohmann::json list = nlohmann::json::array();
  for (const HostKernel& kernel : kernels) list.push_back(Describe(kernel));
  std::string metadata;
  nlohmann::json::to_msgpack({{"amdhsa.kernels", list}}, metadata);

  Elf64_Ehdr header;
  std::memcpy(&header, code.data(), sizeof(header));
  const std::string sections = code.substr(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));

  Pad(code, 8);
  Elf64_Shdr note{.sh_type = SHT_NOTE, .sh_offset = code.size(), .sh_addralign = 4};
  Append(code, Elf64_Nhdr{sizeof(kNoteOwner), static_cast<Elf64_Word>(metadata.size()),
                          kMetadataNoteType});
  Append(code, kNoteOwner);
  Pad(code, 4);
  code += metadata;
  Pad(code, 4);
  note.sh_size = code.size() - note.sh_offset;

  Pad(code, 8);
  header.e_shoff = code.size();
  ++header.e_shnum;
  code += sections;
  Append(code, note);
  std::memcpy(code.data(), &header, sizeof(header));
}

}  // namespace hip_double
