#pragma once

#include <grpcpp/channel.h>

#include <map>
#include <memory>
#include <string>

namespace tuner {

inline constexpr size_t kChunkBytes = size_t{1} << 20;

// Sends those of `blobs` (hash to content) that the server lacks.
void UploadBlobs(const std::shared_ptr<grpc::Channel>& channel,
                 const std::map<std::string, std::string>& blobs);

// Throws unless what arrives has that hash.
std::string DownloadBlob(const std::shared_ptr<grpc::Channel>& channel, const std::string& hash);

}  // namespace tuner
