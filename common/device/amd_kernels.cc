#include <gelf.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "common/device/compiler.h"
#include "common/device/kernel_resources.h"

namespace tuner {
namespace {

constexpr GElf_Word kMetadataNoteType = 32;
constexpr std::string_view kNoteOwner("AMDGPU\0", 7);

// Empty if there is none.
std::string FindMetadata(std::string object) {
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(object.data(), object.size()), elf_end);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_NOTE) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Nhdr note;
    size_t owner = 0;
    size_t body = 0;
    for (size_t next = 0; (next = gelf_getnote(data, next, &note, &owner, &body)) != 0;) {
      const char* bytes = static_cast<const char*>(data->d_buf);
      if (note.n_type == kMetadataNoteType &&
          std::string_view(bytes + owner, note.n_namesz) == kNoteOwner) {
        return {bytes + body, note.n_descsz};
      }
    }
  }
  return "";
}

v1::CompiledKernel ReadKernel(const nlohmann::json& entry) {
  const auto number = [&](const char* key) { return entry.value(key, 0U); };
  v1::CompiledKernel kernel;
  kernel.set_symbol(entry.at(".name").get<std::string>());
  // It includes the accumulation registers.
  kernel.set_registers(number(".vgpr_count"));
  kernel.set_scalar_registers(number(".sgpr_count"));
  kernel.set_spills(number(".vgpr_spill_count") + number(".sgpr_spill_count"));
  kernel.set_scratch_bytes(number(".private_segment_fixed_size"));
  kernel.set_shared_bytes(number(".group_segment_fixed_size"));
  kernel.set_max_threads(number(".max_flat_workgroup_size"));
  kernel.set_wave_size(number(".wavefront_size"));
  v1::CompiledKernel::Signature& signature = *kernel.mutable_signature();
  for (const nlohmann::json& argument : entry.value(".args", nlohmann::json::array())) {
    if (argument.at(".value_kind").get<std::string>().starts_with("hidden_")) continue;
    signature.add_argument_bytes(argument.at(".size").get<uint32_t>());
  }
  return kernel;
}

}  // namespace

std::vector<v1::CompiledKernel> ReadAmdKernels(std::string_view object) {
  const std::string metadata = FindMetadata(std::string(object));
  if (metadata.empty()) {
    throw CompileError(false,
                       "hipRTC made an object without kernel metadata; this version of ROCm "
                       "probably does not know the chip");
  }
  try {
    const nlohmann::json root = nlohmann::json::from_msgpack(metadata);
    std::vector<v1::CompiledKernel> kernels;
    for (const nlohmann::json& entry : root.at("amdhsa.kernels")) {
      kernels.push_back(ReadKernel(entry));
    }
    return kernels;
  } catch (const nlohmann::json::exception& error) {
    throw CompileError(false, fmt::format("cannot read the kernel metadata: {}", error.what()));
  }
}

}  // namespace tuner
