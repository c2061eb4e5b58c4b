#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include "client/formats/npz.h"
#include "client/formats/onnx_model.h"
#include "common/base/error.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

const fs::path kExample = TUNER_SOURCE_DIR "/examples/model";

class OnnxFileTest : public testing::Test {
 protected:
  static constexpr int kCount = 20'000;

  OnnxFileTest() {
    fs::create_directories(folder_ / "data");
    model_.set_ir_version(8);
    model_.add_opset_import()->set_version(17);
    weight_.set_name("w");
    weight_.set_data_type(onnx::TensorProto::FLOAT);
    weight_.add_dims(kCount);
    for (int i = 0; i < kCount; ++i) bytes_ += BytesOf(static_cast<float>(i));
  }

  Input Read(const std::string& file) {
    WriteFile(path_, file);
    EXPECT_TRUE(ResemblesOnnx(path_));
    return ReadModel(path_, {});
  }
  Input Read() { return Read(model_.SerializeAsString()); }

  void SetExternal(const std::map<std::string, std::string>& keys) {
    weight_.set_data_location(onnx::TensorProto::EXTERNAL);
    weight_.clear_external_data();
    for (const auto& [key, value] : keys) {
      onnx::StringStringEntryProto& entry = *weight_.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
  }

  void ExpectRefusal(const std::string& file, const std::string& words) {
    EXPECT_THAT([&] { Read(file); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }

  TemporaryDirectory root_;
  fs::path folder_ = root_.path() / "model";
  fs::path path_ = folder_ / "model.onnx";
  onnx::ModelProto model_;
  onnx::TensorProto& weight_ = *model_.mutable_graph()->add_initializer();
  std::string bytes_;
};

TEST_F(OnnxFileTest, EveryWayToStoreAWeightGivesOneModel) {
  weight_.set_raw_data(bytes_);
  const Input raw = Read();
  EXPECT_THAT(raw.spec.work(0).model().weights(), ElementsAre(Hash(bytes_)));
  EXPECT_EQ(raw.spec.options().timing(), v1::TIMING_COLD);

  weight_.clear_raw_data();
  for (int i = 0; i < kCount; ++i) weight_.add_float_data(static_cast<float>(i));
  EXPECT_TRUE(Read().blobs == raw.blobs);

  weight_.clear_float_data();
  WriteFile(folder_ / "data/all", "pad" + bytes_ + "pad");
  fs::create_symlink("data/all", folder_ / "link");
  SetExternal({{"location", "data/all"}, {"offset", "3"}, {"length", "80000"}});
  EXPECT_TRUE(Read().blobs == raw.blobs);
  SetExternal({{"location", "./link"}, {"offset", "3"}});
  EXPECT_TRUE(Read().blobs == raw.blobs);
}

TEST_F(OnnxFileTest, ExternalDataStaysInTheFolder) {
  const fs::path beside = root_.path() / "model-data";
  WriteFile(beside, bytes_);
  fs::create_symlink(beside, folder_ / "link");
  fs::create_symlink(root_.path(), folder_ / "up");
  for (const char* location : {"../model-data", beside.c_str(), "link", "up/model-data"}) {
    SetExternal({{"location", location}});
    ExpectRefusal(model_.SerializeAsString(), "outside the model's folder");
  }
  // A Constant node's tensor may be external too.
  *model_.mutable_graph()->add_node()->add_attribute()->mutable_t() = weight_;
  model_.mutable_graph()->clear_initializer();
  ExpectRefusal(model_.SerializeAsString(), "outside the model's folder");
}

TEST_F(OnnxFileTest, NamesWhatIsWrongWithExternalData) {
  SetExternal({{"location", "weights"}});
  ExpectRefusal(model_.SerializeAsString(), "No such file");
  WriteFile(folder_ / "weights", bytes_.substr(1));
  ExpectRefusal(model_.SerializeAsString(), "cut short");
  SetExternal({{"location", "weights"}, {"length", "8"}});
  ExpectRefusal(model_.SerializeAsString(), "needs 80000 bytes, and it has 8");
  SetExternal({{"location", "weights"}, {"offset", "-1"}});
  ExpectRefusal(model_.SerializeAsString(), "the offset of its external data");
}

TEST_F(OnnxFileTest, SaysWhatAFailedDownloadIs) {
  ExpectRefusal("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS");
  ExpectRefusal("\n<!DOCTYPE html><html>", "a web page");
  ExpectRefusal("", "is empty");
  const std::string whole = ReadFile(kExample / "model.onnx");
  for (size_t size = 3; size < whole.size(); size += size + 40 < whole.size() ? 37 : 1) {
    ExpectRefusal(whole.substr(0, size), "cut short");
  }
}

TEST_F(OnnxFileTest, IsToldByItsContent) {
  fs::copy(kExample / "model.onnx", folder_ / "model.yaml");
  EXPECT_TRUE(ResemblesOnnx(folder_ / "model.yaml"));
  WriteFile(path_, "kernel: {file: scale.cl}\n");
  EXPECT_FALSE(ResemblesOnnx(path_));
}

TEST(NpzTest, WritesArraysAsNumpyDoes) {
  // NumPy wrote these, the second compressed.
  for (const char* name : {"in.npz", "expected.npz"}) {
    const auto files = ReadNpz(kExample / name);
    ASSERT_FALSE(files.empty());
    for (const auto& [key, file] : files) EXPECT_EQ(EncodeArray(DecodeArray(file)), file) << key;
  }
}

TEST(NpzTest, KeepsNamesShapesAndTypes) {
  const std::vector<std::pair<std::string, Array>> arrays = {
      {"gpu_0/data:0", {v1::DATA_TYPE_I64, {}, BytesOf(int64_t{-7})}},
      {"größe", {v1::DATA_TYPE_BOOL, {3}, std::string("\1\0\1", 3)}},
      {"none", {v1::DATA_TYPE_F16, {2, 0}, ""}}};
  const TemporaryDirectory folder;
  const fs::path path = folder.path() / "arrays.npz";
  const std::string file = EncodeNpz(arrays);
  WriteFile(path, file);
  const auto files = ReadNpz(path);
  for (const auto& [name, array] : arrays) {
    const Array read = DecodeArray(files.at(name));
    EXPECT_EQ(std::tie(read.type, read.shape, read.bytes),
              std::tie(array.type, array.shape, array.bytes));
  }
  std::string damaged = file;
  damaged[damaged.find("\xf9\xff")] = 0;
  for (const std::string& bad : {damaged, file.substr(0, 100), files.at("none")}) {
    WriteFile(path, bad);
    EXPECT_THAT([&] { ReadNpz(path); }, ThrowsMessage<InputError>(HasSubstr("np.savez")));
  }
}

}  // namespace
}  // namespace tuner
