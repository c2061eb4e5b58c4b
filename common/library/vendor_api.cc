#include "common/library/vendor_api.h"

#include <cstdlib>
#include <utility>

#include "common/library/catalog.h"

namespace tuner {
namespace {

// A library of ROCm's is linked to one release of HIP, and must not bring in a second.
void MatchRuntime(const VendorLibrary& library, LibrarySearch& search) {
  const char* named = std::getenv("TUNER_HIP_LIBRARY");
  if (named == nullptr || *named == '\0') return;
  search.names.emplace_back(library.file);
  for (std::string& name : search.names) name = fs::path(named).parent_path() / name;
  search.preferred.clear();
  search.usual.clear();
}

Library Open(std::string_view name) {
  const VendorLibrary& library = *FindVendorLibrary(name);
  std::vector<std::string> files;
  for (int number = library.newest; number >= library.oldest; --number) {
    files.push_back(fmt::format("{}.{}", library.file, number));
  }
  const bool is_rocm = library.backend == v1::BACKEND_HIP;
  LibrarySearch search = (is_rocm ? InRocm : InCuda)(std::string(name), library.variable, files);
  search.remedy = "Install it, name its folder with --library";
  if (is_rocm) MatchRuntime(library, search);
  try {
    return Library(search);
  } catch (const Error& error) {
    throw Unsupported("{}", error.what());
  }
}

}  // namespace

VendorApi::VendorApi(std::string_view name, Statuses statuses)
    : name(name), library_(Open(name)), statuses_(std::move(statuses)) {}

void VendorApi::RefuseSolution(const std::string& solution) const {
  if (solution.empty()) throw Unsupported("{} has no solution for this work", name);
  throw Unsupported("{} has no solution \"{}\" for this work", name, solution);
}

void VendorApi::FailToBind(const char* symbol) const {
  throw Unsupported("{} lacks {}, so it is too old or is not {}", library_.File().string(), symbol,
                    name);
}

void VendorApi::FailToPrepare(const char* symbol, int status) const {
  if (status == statuses_.out_of_memory) FailToQueue(symbol, status);
  throw Unsupported("{} does not do this work: {} gave status {}", name, symbol, status);
}

void VendorApi::FailToQueue(const char* symbol, int status) const {
  using Kind = DeviceError::Kind;
  Kind kind = std::ranges::count(statuses_.refusals, status) > 0 ? Kind::kRefused : Kind::kOther;
  if (status == statuses_.out_of_memory) kind = Kind::kOutOfMemory;
  throw DeviceError(kind, fmt::format("{} failed with status {}", symbol, status));
}

}  // namespace tuner
