// What can be read off a kernel's source without a compiler. It is a guess, for a person to mend.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tuner {

// A parameter of a function or a template, or a member of a struct.
struct Declaration {
  std::string name;
  // Without qualifiers: "unsigned int".
  std::string type;
  bool is_pointer = false;
  bool is_const = false;
  // In OpenCL's local memory.
  bool is_local = false;
  // A template parameter's default.
  std::string initial;
};

struct Signature {
  // With its namespaces.
  std::string name;
  std::vector<Declaration> template_parameters;
  std::vector<Declaration> parameters;
  bool is_opencl = false;
};

struct Outline {
  std::vector<Signature> kernels;
  std::map<std::string, std::vector<Declaration>> structs;
  // Macros that are left to the compiler's flags, with what `#ifndef` gives them, or else "".
  std::map<std::string, std::string> open_macros;
  bool needs_standard_library = false;
};

Outline ReadOutline(std::string_view source);

// The names that any `template <...>` declares.
std::set<std::string> TemplateParameters(std::string_view source);

// Outside comments and strings.
std::vector<std::string_view> Identifiers(std::string_view source);

}  // namespace tuner
