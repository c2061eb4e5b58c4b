#pragma once

namespace tuner {

// Keeps the calling thread, and all that it starts, from the network, from other processes and from
// the changes to files that Landlock does not see. Returns false if the kernel takes no filter.
bool FilterSystemCalls();

}  // namespace tuner
