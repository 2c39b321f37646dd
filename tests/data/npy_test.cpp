// Arrays as NumPy saves them, and CIFAR-10's batches.
#include <sys/resource.h>

#include "wick/kernels/cpu/system_info.h"
#include "wick/tests/data/files_fixture.h"
#include "wick/tests/data/packing.h"

namespace wick::test {
namespace {

using namespace std::string_literals;
using Texts = std::vector<std::string>;

struct Npz : FilesFixture {
  static NamedFile npz(const std::vector<NamedFile>& arrays, const std::string& name = "set.npz") {
    return {name, pack(arrays, "zip")};
  }
  SplitContent images(const std::string& array) const {
    return get_content(load({npz({{"x.npy", array}, {"y.npy", y}})}));
  }
  Texts labels(const std::string& array) const {
    return get_content(load({npz({{"x.npy", x}, {"y.npy", array}})})).labels;
  }

  const std::string x = make_npy_file("|u1", {2, 1, 2}, "abcd");
  const std::string y = make_npy_file("|u1", {2}, "\7\3");
  const SplitContent expected{"uint8 [2, 1, 1, 2]", {'a', 'b', 'c', 'd'}, {"7", "3"}};
};

TEST_F(Npz, LoadsTheUsualNames) {
  for (const auto& [first, second] :
       {std::pair{"X", "y"}, {"images", "labels"}, {"data", "target"}, {"arr_0", "arr_1"}, {"trainX", "ytrain"}}) {
    EXPECT_EQ(get_content(load({npz({{first + ".npy"s, x}, {second + ".npy"s, y}, {"target_names.npy", "junk"}})})),
              expected);
  }
  const NamedFile keras = npz({{"x_test.npy", x}, {"x_train.npy", x}, {"y_train.npy", y}, {"y_test.npy", y}});
  const NamedFile pair = npz({{"x.npy", x}, {"y.npy", y}});
  for (const std::vector<NamedFile>& files : std::vector<std::vector<NamedFile>>{
           {keras},
           {{"download.zip", pack({keras}, "zip")}},
           {{"train.npz", pair.bytes}, {"test.npz", pair.bytes}},
           {{"X_train.npy", x}, {"y_train.npy", y}, {"X_test.npy", x}, {"y_test.npy", y}},
           {npz({{"arr_0.npy", x}}, "k-train-imgs.npz"), npz({{"arr_0.npy", y}}, "k-train-labels.npz"),
            npz({{"arr_0.npy", x}}, "k-test-imgs.npz"), npz({{"arr_0.npy", y}}, "k-test-labels.npz")}}) {
    const data::Dataset dataset = load(files);
    EXPECT_EQ(get_content(dataset), expected) << files[0].name;
    EXPECT_EQ(get_content(dataset, &data::Dataset::test), expected) << files[0].name;
  }
  const auto medical = load({npz({{"train_images.npy", x},
                                  {"train_labels.npy", y},
                                  {"val_images.npy", x},
                                  {"val_labels.npy", y},
                                  {"test_images.npy", x}})});
  EXPECT_EQ(get_content(medical, &data::Dataset::validation), expected);
  EXPECT_EQ(medical.test.size(), 0);
}

TEST_F(Npz, ReadsEitherByteOrderAndEitherLayout) {
  EXPECT_EQ(images(make_npy_file("<i2", {2, 1, 2}, "a\0b\0c\0d\0"s)), expected);
  EXPECT_EQ(images(make_npy_file(">u2", {2, 1, 2}, "\0a\0b\0c\0d"s)), expected);
  EXPECT_EQ(images(make_npy_file("|u1", {2, 1, 2}, "acbd", true)), expected);
  EXPECT_EQ(images(make_npy_file("<f2", {2, 1}, "\x00\xbe\x01\x00"s)).values, (std::vector{-1.5F, 0x1p-24F}));
  const SplitContent planar = images(make_npy_file("|u1", {2, 3, 4, 1}, "abcdefghijklmnopqrstuvwx"));
  EXPECT_EQ(images(make_npy_file("|u1", {2, 3, 4, 1}, "ameqiubnfrjvcogskwdphtlx", true)), planar);
  EXPECT_EQ(images(make_npy_file("|u1", {2, 4, 1, 3}, "aeibfjcgkdhlmqunrvoswptx")).values, planar.values);
}

TEST_F(Npz, ReadsEveryLabelEncoding) {
  EXPECT_EQ(labels(make_npy_file("<i8", {2, 1}, "\7\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"s)), expected.labels);
  EXPECT_EQ(labels(make_npy_file("|b1", {2, 3}, "\0\1\0\0\1\0"s, true)), (Texts{"2", "0"}));
  EXPECT_EQ(labels(make_npy_file("|S3", {2}, "ox\0cat"s)), (Texts{"ox", "cat"}));
  EXPECT_EQ(labels(make_npy_file("<U1", {2}, "\x2b\x73\0\0\xe9\0\0\0"s)), (Texts{"猫", "é"}));
  EXPECT_TRUE(throws([&] { labels(make_npy_file("|u1", {2, 2}, "\0\1\1\1"s)); }, {"several classes in row 2"}));
}

TEST_F(Npz, RejectsUnsupportedArrays) {
  const auto rejects = [&](const std::string& array, const Texts& substrings) {
    return throws([&] { images(array); }, substrings);
  };
  EXPECT_TRUE(rejects(make_npy_file("|O", {2}, "\x80\3"), {"set.npz/x.npy", "pickled", "astype"}));
  EXPECT_TRUE(rejects(make_npy_file("<c8", {2, 1}, ""), {"\"<c8\""}));
  EXPECT_TRUE(rejects(make_npy_file("<f4", {2, 1}, "\0\0\0\0\0\0\xc0\x7f"s), {"nan in row 2, column 1"}));
  EXPECT_TRUE(rejects(make_npy_file("|u1", {2, 4'000'000'000, 9}, "abc"), {"truncated", "but 3 bytes"}));
  EXPECT_TRUE(rejects(make_npy_file("|u1", {3, 1, 1}, "abc"), {"3 images", "2 labels"}));
  EXPECT_TRUE(is_rejected({npz({{"a.npy", x}, {"b.npy", y}})}, {"a.npy, b.npy", "x_train"}));
  EXPECT_TRUE(is_rejected({npz({{"arr_0.npy", x}, {"arr_1.npy", x}, {"arr_2.npy", y}})}, {"without names"}));
  EXPECT_TRUE(is_rejected({npz({{"x_train.npy", x}, {"x_held.npy", x}})}, {"x_train and x_held", "x_test"}));
  EXPECT_TRUE(is_rejected({npz({{"x_train.npy", x}})}, {"no labels", "y_train"}));
  EXPECT_TRUE(is_rejected({{"set.npz", "<html>"}, {"notes.md", ""}}, {"set.npz", "web page"}));
}

TEST_F(Npz, GivesSamplesWithoutLabelsInTheTrainingScale) {
  const auto read = [&](const std::string& bytes, data::Scale scale) {
    return get_content(data::load_unlabelled(scratch.write("input", bytes), {{1, 1, 2}, scale}).images);
  };
  EXPECT_EQ(read(x, data::Scale::bytes), (SplitContent{expected.type_and_shape, expected.values}));
  EXPECT_EQ(read(npz({{"x_test.npy", x}, {"x_train.npy", y}}).bytes, data::Scale::unit).type_and_shape,
            expected.type_and_shape);
  EXPECT_EQ(read(make_idx_file({2, 1, 2}, "abcd"), data::Scale::raw),
            (SplitContent{"float32 [2, 1, 1, 2]", expected.values}));
  EXPECT_EQ(read(make_npy_file("<f2", {2}, "\xf8\x57\0\0"s), data::Scale::bytes).values, (std::vector{0.5F, 0.0F}));
}

TEST_F(Npz, RejectsSplitsOfWhichOnlyOneWasScaled) {
  const auto filled = [](float value) {
    const std::vector values(std::size_t{20} * 4, value);
    return make_npy_file("<f4", {20, 2, 2},
                         {reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size()});
  };
  const std::string classes = make_npy_file("|u1", {20}, std::string(20, 'a'));
  const auto set = [&](float train, float test) {
    return npz({{"x_train.npy", filled(train)},
                {"y_train.npy", classes},
                {"x_test.npy", filled(test)},
                {"y_test.npy", classes}});
  };
  EXPECT_TRUE(is_rejected({set(0.5, 127.5)}, {"x_test.npy", "far larger"}));
  EXPECT_TRUE(is_rejected({set(127.5, 0.5)}, {"x_test.npy", "far smaller"}));
  EXPECT_EQ(get_content(load({set(0.5, 1.25)}), &data::Dataset::test).values.back(), 1.25);
  EXPECT_TRUE(is_rejected({set(200, -0.5)}, {"x_test.npy", "negative values"}));
  EXPECT_EQ(get_content(load({set(200, 1.25)}), &data::Dataset::test).values.back(), 1.25);

  const data::InputSchema schema = load({set(127.5, 127.5)}).schema;
  EXPECT_TRUE(throws([&] { data::load_unlabelled(scratch.write("x.npy", filled(0.5)), schema); }, {"far smaller"}));
}

TEST_F(Npz, ImageSizeResizesOtherFilesEvenIfTrainingMatchedIt) {
  const NamedFile set =
      npz({{"x.npy", make_npy_file("|u1", {2, 2, 2}, "abcdefgh")}, {"y.npy", make_npy_file("|u1", {2}, "ab")}});
  const data::InputSchema schema = load({set}, {.image_size = {{2, 2}}}).schema;
  const auto larger = scratch.write("x.npy", make_npy_file("|u1", {1, 4, 4}, std::string(16, 'a')));
  EXPECT_EQ(get_content(data::load_unlabelled(larger, schema).images),
            (SplitContent{"uint8 [1, 1, 2, 2]", std::vector<float>(4, 'a')}));
}

struct DecompressionBomb : Npz {
  /// Includes enough payload that the file is not reported as truncated.
  static std::string make_file_declaring(std::uint32_t samples) {
    std::string bytes = compress(make_npy_file("|u1", {samples, 32, 32}, ""));
    const std::string mebibyte = compress(std::string(1 << 20, '\0'));
    for (int i = 0; i < 65; ++i) bytes += mebibyte;
    return bytes;
  }
};

TEST_F(DecompressionBomb, IsRejectedByItsHeader) {
  EXPECT_TRUE(
      is_rejected({{"x.npy", make_file_declaring(1'000'000)}, {"y.npy", y}}, {"more than 536870912 bytes", "bomb"}));
}

TEST_F(DecompressionBomb, DataExceedingMemoryIsRejectedWithBothSizes) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer needs all of the address space";
#endif
  const std::vector<NamedFile> files{{"x.npy", make_file_declaring(400 << 10)}, {"y.npy", y}};
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  rlimit capped = before;
  for (capped.rlim_cur = 4L << 30;
       setrlimit(RLIMIT_AS, &capped) == 0 && kernels::cpu::get_available_memory() > 300 << 20;) {
    capped.rlim_cur -= 64 << 20;
  }
  EXPECT_TRUE(is_rejected(files, {"x.npy does not fit", "400 MiB", std::to_string(capped.rlim_cur >> 20) + " MiB"}));
  setrlimit(RLIMIT_AS, &before);
}

struct Cifar : FilesFixture {
  static std::string record(char label, char red) { return label + std::string(1024, red) + std::string(2048, 'z'); }

  std::vector<NamedFile> files{{"c/data_batch_1.bin", record(2, 'a') + record(0, 'b')},
                               {"c/data_batch_2.bin", record(1, 'c')},
                               {"c/test_batch.bin", record(2, 'd')},
                               {"c/readme.html", "<html>"}};
};

TEST_F(Cifar, JoinsTheBatchesAndNamesTheClassesInTheirOrder) {
  const SplitContent plain = get_content(load(files));
  EXPECT_EQ(plain.type_and_shape, "uint8 [3, 3, 32, 32]");
  EXPECT_EQ(plain.labels, (Texts{"2", "0", "1"}));
  EXPECT_EQ((std::vector{plain.values[1023], plain.values[1024], plain.values[6144]}),
            (std::vector<float>{'a', 'z', 'c'}));
  files.push_back({"c/batches.meta.txt", "plane\r\ncar\r\nbird\r\n\r\n"});
  const data::Dataset packed = load({{"cifar-10-binary.tar.gz", compress(pack(files, "gnutar"))}});
  EXPECT_EQ(get_content(packed).values, plain.values);
  EXPECT_EQ(packed.classes, (Texts{"plane", "car", "bird"}));
  EXPECT_EQ(get_content(packed, &data::Dataset::test).labels, Texts{"bird"});
}

TEST_F(Cifar, KeepsTheOrderOfALongBatch) {
  std::string batch;
  for (char row = 0; row < 70; ++row) batch += record(static_cast<char>(row % 10), row);
  const SplitContent content = get_content(load({{"c/data_batch_1.bin", batch}, files[2]}));
  for (std::size_t row = 0; row < 70; ++row) {
    EXPECT_EQ(content.labels.at(row), std::to_string(row % 10));
    EXPECT_EQ(content.values.at(3072 * row), row);
  }
}

TEST_F(Cifar, ReportsInvalidBatches) {
  const auto rejects = [&](const NamedFile& second, const Texts& substrings) {
    files[1] = second;
    return is_rejected(files, substrings);
  };
  EXPECT_TRUE(rejects({"c/data_batch_2.bin", record(1, 'c').substr(0, 3000)},
                      {"data_batch_2.bin is truncated", "3000", "3073"}));
  EXPECT_TRUE(rejects({"c/data_batch_2.bin", record(1, 'c') + record(10, 'c')}, {"label 10 in row 2"}));
  EXPECT_TRUE(rejects({"c/data_batch_2.bin", "<html>"}, {"web page"}));
  EXPECT_TRUE(rejects({"c/data_batch_3.bin", record(1, 'c')}, {"no data_batch_2.bin"}));
  EXPECT_TRUE(is_rejected({{"c/data_batch_1", "\x80\2}"}, {"c/test_batch", "\x80\2}"}},
                          {"pickled", "wick data fetch cifar10"}));
}

}  // namespace
}  // namespace wick::test
