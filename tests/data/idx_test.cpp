// Valid and invalid IDX file contents.
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "wick/tests/data/idx_fixture.h"
#include "wick/tests/data/packing.h"

namespace wick::test {
namespace {

using Bytes = std::vector<std::uint8_t>;
using Labels = std::vector<std::int32_t>;
using Names = std::vector<std::string>;

template <class T>
std::string big_endian(const std::vector<T>& values) {
  std::string bytes;
  for (const T value : values) {
    const auto native = std::bit_cast<std::array<char, sizeof(T)>>(value);
    bytes.append(native.rbegin(), native.rend());
  }
  return bytes;
}

struct Idx : IdxFixture {
  /// Makes both splits these two samples.
  void set(const std::string& images, const std::string& labels = make_idx_file({2}, "\1\2")) {
    train_images() = test_images() = images;
    train_labels() = test_labels() = labels;
  }
};

TEST_F(Idx, ReadsEveryElementType) {
  const auto pixels = [&](const std::string& payload, std::uint8_t type) {
    set(make_idx_file({2, 1, 1}, payload, type));
    return load().train.images.to_vector();
  };
  EXPECT_EQ(pixels(big_endian<std::int8_t>({-128, 127}), 0x09), (std::vector<float>{-128, 127}));
  EXPECT_EQ(pixels(big_endian<std::int16_t>({-300, 258}), 0x0B), (std::vector<float>{-300, 258}));
  EXPECT_EQ(pixels(big_endian<std::int32_t>({-70000, 66051}), 0x0C), (std::vector<float>{-70000, 66051}));
  EXPECT_EQ(pixels(big_endian<float>({0.25F, -1.5F}), 0x0D), (std::vector<float>{0.25F, -1.5F}));
  EXPECT_EQ(pixels(big_endian<double>({0.1, 1e10}), 0x0E), (std::vector<float>{0.1F, 1e10F}));
  EXPECT_EQ(pixels(big_endian<float>({0, 1}), 0x0D), (std::vector<float>{0, 1}));
}

TEST_F(Idx, BytesSavedInAWiderTypeAreBytes) {
  const Bytes pixels{train_images().begin() + 16, train_images().end()};
  train_images() = make_idx_file({30, 5, 7}, big_endian<double>({pixels.begin(), pixels.end()}), 0x0E);
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(Idx, PutsChannelsFirst) {
  const auto images = [&](const std::vector<std::uint32_t>& sizes) {
    set(make_idx_file(sizes, "abcdefghijklmnopqrstuvwx"));
    const Tensor tensor = load().train.images;
    const Bytes pixels = tensor.to_vector<std::uint8_t>();
    return to_string(tensor.shape()) + std::string{pixels.begin(), pixels.end()};
  };
  EXPECT_EQ(images({2, 3, 1, 4}), "[2, 3, 1, 4]abcdefghijklmnopqrstuvwx");
  EXPECT_EQ(images({2, 4, 1, 3}), "[2, 3, 4, 1]adgjbehkcfilmpsvnqtworux");
  EXPECT_EQ(images({2, 4, 3, 1}), "[2, 1, 4, 3]abcdefghijklmnopqrstuvwx");
  EXPECT_EQ(images({2, 3, 2, 2}), "[2, 3, 2, 2]abcdefghijklmnopqrstuvwx");
  set(make_idx_file({2, 64}, std::string(128, 'a')));
  EXPECT_EQ(load().train.images.shape(), (Shape{2, 1, 8, 8}));
}

TEST_F(Idx, TransposesOnRequest) {
  set(make_idx_file({2, 2, 3}, "\1\2\3\4\5\6\7\10\11\12\13\14"));
  const data::Dataset dataset = load({.transpose = true});
  EXPECT_EQ(dataset.train.images.shape(), (Shape{2, 1, 3, 2}));
  EXPECT_EQ(dataset.test.images.to_vector<std::uint8_t>(), (Bytes{1, 4, 2, 5, 3, 6, 7, 10, 8, 11, 9, 12}));
}

TEST_F(Idx, ReadsLabelsFromTheFirstColumnOrFromOneHotRows) {
  const std::string images = make_idx_file({2, 1, 1}, "ab");
  set(images, make_idx_file({2, 3}, big_endian<std::int32_t>({700, 4, 2578, -2, 4, 359}), 0x0C));
  EXPECT_EQ(load().classes, (Names{"-2", "700"}));
  EXPECT_EQ(load().train.labels.to_vector<std::int32_t>(), (Labels{1, 0}));
  set(images, make_idx_file({2, 3}, big_endian<float>({0, 0, 1, 0, 1, 0}), 0x0D));
  EXPECT_EQ(load().classes, (Names{"1", "2"}));
  EXPECT_EQ(load().train.labels.to_vector<std::int32_t>(), (Labels{1, 0}));
  set(images, make_idx_file({2, 3}, big_endian<float>({-1, -1, 1, -1, 1, -1}), 0x0D));
  EXPECT_EQ(load().classes, (Names{"1", "2"}));
  set(images, make_idx_file({2}, big_endian<float>({1, 2.5}), 0x0D));
  EXPECT_TRUE(is_rejected({"train-labels", "2.5 in row 2", "integers"}));
}

TEST_F(Idx, GivesTheRowAndColumnOfAValueThatIsNotFinite) {
  for (const double bad : {double{NAN}, -double{INFINITY}, 1e300}) {
    set(make_idx_file({2, 1, 3}, big_endian<double>({0, 0, 0, 0, 0, bad}), 0x0E));
    EXPECT_TRUE(is_rejected({"train-images", "row 2, column 3"})) << bad;
  }
}

TEST_F(Idx, ReportsAnInvalidFileBeforeAMissingOne) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"\xEF\xBB\xBF\n<!DOCTYPE html><html>Not found</html>", "web page"},
      {compress("<html></html>"), "web page"},
      {"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"},
      {"label,pixel0\n", "not an IDX file"},
      {std::string{"\3\10\0\0\36\0\0\0", 8}, "little-endian"},
      {train_images().substr(0, 10), "truncated"},
      {train_images().substr(0, 500), "truncated"},
      {compress(train_images()).substr(0, 200), "truncated"},
      {compress(train_images(), "xz").substr(0, 200), "truncated"}};
  for (const auto& [bytes, cause] : cases) {
    files = {{"train-images-idx3-ubyte.gz", bytes}};
    EXPECT_TRUE(is_rejected({"train-images-idx3-ubyte.gz", cause}));
  }
}

TEST_F(Idx, RejectsDamagedArchives) {
  const std::string zip = pack(files, "zip");
  std::string tar = compress(pack(files, "pax"));
  tar[tar.size() - 6] ^= 1;
  for (const auto& [bytes, cause] :
       {std::pair{zip.substr(0, 300), "truncated"}, {tar, "damaged"}, {"<html>", "web page"}}) {
    files = {{"set.zip", bytes}};
    EXPECT_TRUE(is_rejected({"set.zip", cause}));
  }
}

TEST_F(Idx, VerifiesTheGzipChecksumOfEveryLayer) {
  std::string corrupt = compress(train_images());
  corrupt[corrupt.size() - 6] ^= 1;
  for (const std::string& bytes : {corrupt, compress(corrupt)}) {
    train_images() = bytes;
    EXPECT_TRUE(is_rejected({"train-images", "damaged", "incorrect data check"}));
  }
}

TEST_F(Idx, GivesBothNumbersWhenHeaderAndPayloadDisagree) {
  const std::string expected = train_images();
  for (const bool compressed : {false, true}) {
    const auto store = [&](const std::string& bytes) { train_images() = compressed ? compress(bytes) : bytes; };
    store(expected.substr(0, expected.size() - 1));
    EXPECT_TRUE(is_rejected({"truncated", "30 x 5 x 7", "1050 bytes", "1049 bytes"}));
    store(expected + "xyz");
    EXPECT_TRUE(is_rejected({"too long", "1050 bytes", "1053 bytes"}));
    store(make_idx_file({30, 4000, 4000}, "abc"));
    EXPECT_TRUE(is_rejected({"480000000 bytes", "but 3 bytes"}));
    store(make_idx_file({0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}, "abc", 0x0E));
    EXPECT_TRUE(is_rejected({"4294967295 x 4294967295", "but 3 bytes"}));
  }
}

TEST_F(Idx, ReadsAFileWithAHighCompressionRatio) {
  set(compress(make_idx_file({2, 300, 300}, std::string(180'000, '\7'))));
  EXPECT_EQ(load().test.images.to_vector<std::uint8_t>(), Bytes(180'000, 7));
}

TEST_F(Idx, RejectsMismatchedFiles) {
  train_labels() = test_labels();
  EXPECT_TRUE(is_rejected({"has 30 images", "has 10 labels"}));
  reset();
  std::swap(train_images(), train_labels());
  EXPECT_TRUE(is_rejected({"train-images", "as a labels file does"}));
  reset();
  train_labels() = train_images();
  EXPECT_TRUE(is_rejected({"train-labels", "as an images file does"}));
  reset();
  test_images() = make_idx_file({10, 7, 5}, test_images().substr(16));
  EXPECT_TRUE(is_rejected({"t10k-images", "[1, 7, 5]", "[1, 5, 7]"}));
}

TEST_F(Idx, RejectsInputThatExceedsALimit) {
  set(make_idx_file({0, 28, 28}, ""));
  EXPECT_TRUE(is_rejected({"holds no samples"}));
  set(make_idx_file({2, 1, 1, 1, 1}, "ab"));
  EXPECT_TRUE(is_rejected({"5 dimensions"}));
  set(compress(compress(compress(compress(compress(make_idx_file({2, 1, 1}, "ab")))))));
  EXPECT_TRUE(is_rejected({"limit of 4 nested"}));

  Labels distinct(10'001);
  std::ranges::iota(distinct, 0);
  set(make_idx_file({10'001, 1, 1}, std::string(10'001, 'a')), make_idx_file({10'001}, big_endian(distinct), 0x0C));
  EXPECT_TRUE(is_rejected({"limit of 10000 distinct labels"}));
}

TEST_F(Idx, StopsReadingADecompressionBomb) {
  std::string zeros;
  const std::string mebibyte = compress(std::string(1 << 20, '\0'));
  for (int i = 0; i < 80; ++i) zeros += mebibyte;
  files.resize(2);
  train_images() = compress(make_idx_file({30, 5, 7}, "")) + zeros;
  EXPECT_TRUE(is_rejected({"too long", "1050 bytes", "at least"}));
  train_images() = compress(make_idx_file({60'000'000, 28, 28}, "")) + zeros;
  EXPECT_TRUE(is_rejected({"too large", "47040000000 bytes", "8589934592 bytes"}));
}

TEST_F(Idx, AnyDamageToACompressedFileIsRejectedOrHarmless) {
  std::mt19937 random{1};
  for (const char* method : {"gzip", "xz", "bzip2"}) {
    reset();
    const std::string intact = compress(train_images(), method);
    for (int round = 0; round < 24; ++round) {
      train_images() = intact;
      train_images()[random() % intact.size()] ^= static_cast<char>(1 << random() % 8);
      if (round % 4 == 0) train_images().resize(random() % intact.size());
      EXPECT_TRUE(is_rejected({"train-images"}) || loads_unchanged()) << method << " round " << round;
    }
  }
}

}  // namespace
}  // namespace wick::test
