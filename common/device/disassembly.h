#pragma once

#include <string>

namespace tuner {

// The instructions of each function in an AMD code object. Empty unless hipRTC has loaded a
// disassembler that knows the chip.
std::string DisassembleAmd(std::string object, const std::string& arch);

}  // namespace tuner
