#include "client/formats/source_tree.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

constexpr size_t kMaxSourceFiles = 10'000;
constexpr uint64_t kMaxSourceBytes = 64 * kMebibyte;

struct Include {
  fs::path name;
  bool angled;
};

std::optional<Include> ParseInclude(std::string_view line) {
  for (const std::string_view word : {"#", "include"}) {
    line = Trim(line);
    if (!line.starts_with(word)) return std::nullopt;
    line.remove_prefix(word.size());
  }
  line = Trim(line);
  const bool angled = line.starts_with('<');
  const size_t end = line.find(angled ? '>' : '"', 1);
  if ((!angled && !line.starts_with('"')) || end == std::string_view::npos) return std::nullopt;
  return Include{line.substr(1, end - 1), angled};
}

// A worker's copy has no symbolic links, so a file's place in the tree follows from its spelling
// alone. Only opening it follows links, and through a linked folder ".." leads elsewhere.
fs::path Place(const fs::path& path) {
  const fs::path place = fs::absolute(path).lexically_normal();
  return place.has_filename() ? place : place.parent_path();
}

class Collector {
 public:
  Collector(const SourceFiles& files, Blobs& blobs)
      : main_(files.main),
        root_(Place(main_).parent_path()),
        directories_(files.include_directories),
        blobs_(blobs) {
    for (const fs::path& directory : directories_) Cover(Place(directory));
    unread_.assign(files.extra.begin(), files.extra.end());
    unread_.push_front(main_);
    for (; !unread_.empty(); unread_.pop_front()) Read(unread_.front());
  }

  v1::SourceTree Tree() const {
    v1::SourceTree tree;
    tree.set_main(Relative(main_));
    for (const auto& [place, hash] : hashes_) {
      v1::SourceTree::File& file = *tree.add_files();
      file.set_path(Relative(place));
      file.set_content(hash);
    }
    for (const fs::path& directory : directories_) {
      tree.add_include_directories(Relative(directory));
    }
    return tree;
  }

 private:
  void Read(const fs::path& path) {
    const fs::path place = Place(path);
    if (hashes_.contains(place)) return;
    if (hashes_.size() == kMaxSourceFiles) {
      throw InputError("the kernel includes more than the limit of {} files", kMaxSourceFiles);
    }
    std::string text = ReadText(path, kMaxSourceBytes);
    Cover(place.parent_path());
    for (const std::string_view line : Lines(text)) {
      const std::optional<Include> include = ParseInclude(line);
      if (include && include->name.is_relative()) Follow(*include, path.parent_path());
    }
    hashes_[place] = AddBlob(blobs_, std::move(text));
  }

  void Follow(const Include& include, const fs::path& folder) {
    if (!include.angled && Find(folder, include.name)) return;
    for (const fs::path& directory : directories_) {
      if (Find(directory, include.name)) return;
    }
    // A compiler looks for <name> only in the directories that it is given.
    if (include.angled && Find(folder, include.name)) directories_.push_back(folder / ".");
  }

  bool Find(const fs::path& directory, const fs::path& name) {
    std::error_code unreadable;
    if (!fs::is_regular_file(directory / name, unreadable)) return false;
    // "../src/a.h" may lead back to where it began, and the tree must still reach that high.
    fs::path passed = directory;
    for (const fs::path& part : name.parent_path()) Cover(Place(passed /= part));
    unread_.push_back(directory / name);
    return true;
  }

  void Cover(const fs::path& place) {
    while (*place.lexically_relative(root_).begin() == "..") root_ = root_.parent_path();
  }

  std::string Relative(const fs::path& path) const {
    std::string name = Place(path).lexically_relative(root_);
    if (ValidUtf8(name) != name) throw InputError("the name of {} is not UTF-8", path.string());
    return name;
  }

  fs::path main_;
  fs::path root_;
  std::vector<fs::path> directories_;
  Blobs& blobs_;
  std::deque<fs::path> unread_;
  std::map<fs::path, std::string> hashes_;
};

}  // namespace

v1::SourceTree CollectSources(const SourceFiles& files, Blobs& blobs) {
  return Collector(files, blobs).Tree();
}

}  // namespace tuner
