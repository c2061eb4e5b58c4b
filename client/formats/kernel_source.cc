#include "client/formats/kernel_source.h"

#include <set>

#include "client/formats/kernel_signature.h"
#include "client/formats/text.h"

namespace tuner {
namespace {

v1::Language LanguageOf(const Field& file) {
  const fs::path extension = file.Path().extension();
  if (extension == ".cl") return v1::LANGUAGE_OPENCL;
  for (const char* known : {".hip", ".cu", ".cuh", ".cpp", ".cc", ".cxx", ".hpp"}) {
    if (extension == known) return v1::LANGUAGE_HIP;
  }
  file.Fail(
      "cannot tell the language of \"{}\": name it .hip, .cu or .cl, or add \"language: hip\" or "
      "\"language: opencl\"",
      file.Text());
}

bool IsFolder(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_directory(path, unreadable);
}

}  // namespace

std::vector<std::string> ReadOptions(const Field& field, SourceFiles& files) {
  std::vector<std::string> words;
  for (const Field& item : field.Items()) {
    const std::string text = item.Text();
    if (field.IsList()) {
      if (!text.empty()) words.push_back(text);
    } else {
      for (const std::string_view word : Words(text)) words.emplace_back(word);
    }
  }

  std::vector<std::string> options;
  for (size_t index = 0; index < words.size(); ++index) {
    if (!words[index].starts_with("-I")) {
      options.push_back(words[index]);
      continue;
    }
    fs::path name = Trim(std::string_view(words[index]).substr(2));
    if (name.empty() && ++index < words.size()) name = words[index];
    if (!name.empty() && IsFolder(field.folder() / name)) {
      files.include_directories.push_back(field.folder() / name);
    } else if (name.is_absolute()) {
      // An SDK that only the workers have.
      options.push_back("-I" + name.string());
    } else {
      field.Fail("-I names no folder: \"{}\"", name.string());
    }
  }
  return options;
}

v1::KernelJob::Kernel ReadKernel(const Field& field, const Field& inherited,
                                 std::vector<std::string_view> other_keys, Blobs& blobs) {
  other_keys.insert(other_keys.begin(),
                    {"file", "name", "language", "options", "include_dirs", "files", "compiler"});
  field.AllowKeys(other_keys);
  const auto find = [&](std::string_view key) {
    return field.Find(key) ? field.Find(key) : inherited.Find(key);
  };

  const Field file = field.Find("file") ? field.Get("file") : inherited.Get("file");
  SourceFiles files{.main = file.Path()};
  if (const auto extra = find("files")) {
    for (const Field& item : extra->Items()) files.extra.push_back(item.Path());
  }
  if (const auto directories = find("include_dirs")) {
    for (const Field& item : directories->Items()) {
      if (!IsFolder(item.Path())) item.Fail("there is no folder \"{}\"", item.Path().string());
      files.include_directories.push_back(item.Path());
    }
  }
  std::vector<std::string> options;
  if (const auto given = find("options")) options = ReadOptions(*given, files);

  v1::KernelJob::Kernel kernel;
  kernel.set_name(field.Get("name").Text());
  kernel.set_where(field.Get("name").where());
  v1::SourceTree& source = *kernel.mutable_source();
  source = file.Blame([&] { return CollectSources(files, blobs); });
  source.mutable_options()->Assign(options.begin(), options.end());
  const auto language = find("language");
  source.set_language(!language
                          ? LanguageOf(file)
                          : language->Choose<v1::Language>({{"hip", v1::LANGUAGE_HIP},
                                                            {"cuda", v1::LANGUAGE_HIP},
                                                            {"opencl", v1::LANGUAGE_OPENCL},
                                                            {"portable", v1::LANGUAGE_PORTABLE}}));
  if (const auto compiler = find("compiler")) {
    source.set_offline(compiler->Choose<bool>({{"rtc", false}, {"hipcc", true}, {"nvcc", true}}));
    if (source.offline() && source.language() == v1::LANGUAGE_OPENCL) {
      compiler->Fail("OpenCL has only its runtime's compiler");
    }
  }
  return kernel;
}

void MarkTemplateParameters(v1::KernelJob& job, const Blobs& blobs) {
  // Only a parameter in the kernel's name has another way to reach it.
  if (job.kernel().name().find('<') == std::string::npos) return;
  for (const v1::SourceTree::File& file : job.kernel().source().files()) {
    const std::set<std::string> declared = TemplateParameters(blobs.at(file.content()));
    for (v1::KernelJob::Parameter& parameter : *job.mutable_parameters()) {
      if (declared.contains(parameter.name())) parameter.set_is_no_macro(true);
    }
  }
}

}  // namespace tuner
