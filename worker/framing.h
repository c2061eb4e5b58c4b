#pragma once

#include <google/protobuf/message_lite.h>

#include <cstdint>
#include <string>

#include "common/data/elements.h"

namespace tuner {

// How messages pass between the daemon and a child. See child.proto.

inline constexpr int kChildDescriptor = 3;

using FrameLength = uint32_t;

inline std::string Frame(const google::protobuf::MessageLite& message) {
  std::string frame = BytesOf(static_cast<FrameLength>(message.ByteSizeLong()));
  message.AppendToString(&frame);
  return frame;
}

}  // namespace tuner
