#pragma once

#include <map>
#include <string>
#include <vector>

namespace tuner::graph {

// Collects all that is wrong with a model, so that its user learns of it at once.
class Refusals {
 public:
  // `kind` is what `name` is: an operator for a node, or a word such as "input".
  void Add(const std::string& kind, const std::string& name, const std::string& reason);
  // Throws one InputError, with a line for each kind and reason, if there is anything.
  void ThrowIfAny() const;

 private:
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> names_;
};

// A name from the file as valid UTF-8, on one line, and not too long to show.
std::string Printable(const std::string& name);

}  // namespace tuner::graph
