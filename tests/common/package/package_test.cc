#include "common/package/package.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/device/profiles.h"
#include "common/package/target.h"

namespace tuner {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class PackageTest : public testing::Test {
 protected:
  PackageTest() {
    v1::Buffer& buffer = *manifest_.add_buffers();
    buffer.set_name("x");
    buffer.set_type(v1::DATA_TYPE_U8);
    buffer.set_count(3000);
    buffer.mutable_fill()->set_blob(Put(std::string(3000, 'x')));
    v1::Manifest::Port& port = *manifest_.add_inputs();
    port.set_buffer("x");
    port.add_shape(3000);
    manifest_.add_variants()->add_binaries(Put("code"));
  }

  std::string Put(const std::string& content) {
    WriteFile(folder_.path() / Hash(content), content);
    return Hash(content);
  }

  std::string Written() {
    std::string file;
    const auto locate = [&](const std::string& hash) { return folder_.path() / hash; };
    WritePackage(manifest_, locate, [&](std::string_view bytes) {
      file += bytes;
      return true;
    });
    return file;
  }

  Package Read(const std::string& file) {
    WriteFile(path_, file);
    return Package::Read(path_);
  }

  // The same entries in the opposite order, as `change` leaves them.
  std::string Repacked(const std::function<void(std::string& name, std::string& bytes)>& change) {
    WriteFile(path_, Written());
    std::vector<std::pair<std::string, std::string>> entries;
    ReadArchive(path_, ArchiveFormat::kTar, [&](std::string name, std::string bytes) {
      change(name, bytes);
      entries.emplace(entries.begin(), name, bytes);
    });
    std::string file;
    ArchiveWriter writer(ArchiveFormat::kTar, [&](std::string_view bytes) {
      file += bytes;
      return true;
    });
    for (const auto& [name, bytes] : entries) writer.Add(name, bytes);
    writer.Finish();
    return file;
  }

  TemporaryDirectory folder_;
  fs::path path_ = folder_.path() / "model.tar";
  v1::Manifest manifest_;
};

TEST_F(PackageTest, NamesAndOrderMeanNothing) {
  const Package plain = Read(Written());
  EXPECT_EQ(plain.manifest.SerializeAsString(), manifest_.SerializeAsString());
  const fs::path named = folder_.path() / "unpacked";
  EXPECT_EQ(Read(Repacked([&](std::string& name, auto&) { name = named; })).blobs, plain.blobs);
  EXPECT_FALSE(fs::exists(named));
}

TEST_F(PackageTest, DamageIsRefusedOrHarmless) {
  const std::string whole = Written();
  const auto blobs = Read(whole).blobs;
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    std::string file = whole;
    const size_t at = random() % file.size();
    if (round % 4 == 0) {
      file.resize(at);
    } else {
      file[at] = static_cast<char>(file[at] ^ (1 << random() % 8));
    }
    try {
      // Padding may change, and the label's last line feed.
      const Package package = Read(file);
      for (const std::string& hash : BlobsOf(manifest_)) {
        EXPECT_EQ(package.blobs.at(hash), blobs.at(hash));
      }
      EXPECT_EQ(package.manifest.SerializeAsString(), manifest_.SerializeAsString());
    } catch (const InputError& error) {
      EXPECT_THAT(error.what(), HasSubstr(path_.string()));
      ++refused;
    }
  }
  EXPECT_GT(refused, 100);
}

TEST_F(PackageTest, SaysWhatElseAFileIs) {
  const auto refuses = [&](const std::string& file, const std::string& words) {
    EXPECT_THAT([&] { Read(file); }, ThrowsMessage<InputError>(HasSubstr(words)));
  };
  refuses("", "not a package");
  refuses(std::string(2000, 'a'), "not a package");
  refuses(Repacked([](auto& name, std::string& bytes) {
            if (name == "format") bytes.replace(bytes.find(" 1 "), 3, " 2 ");
          }),
          "format 2");
  refuses(Repacked([](std::string& name, std::string& bytes) { name = bytes = "./mod.params"; }),
          "TVM's");
  manifest_.mutable_inputs(0)->add_shape(2);
  refuses(Written(), "does not match its shape");
}

TEST(TargetTest, CodeRunsOnItsChipWithItsFeatures) {
  const auto runs = [](const char* target, const char* device) {
    return IsCompatible(BuiltInProfile(target), BuiltInProfile(device));
  };
  EXPECT_TRUE(runs("gfx942", "gfx942:sramecc+:xnack-"));
  EXPECT_TRUE(runs("mi300x", "mi308x"));
  EXPECT_TRUE(runs("h100", "sm_90a"));
  EXPECT_FALSE(runs("gfx942:xnack+", "gfx942:sramecc+:xnack-"));
  EXPECT_FALSE(runs("gfx906:sramecc-", "gfx906:sramecc+"));
  EXPECT_FALSE(runs("gfx90a", "gfx942"));
  EXPECT_FALSE(runs("sm_90", "gfx942"));
}

}  // namespace
}  // namespace tuner
