// Image datasets as people bring them: other layouts, other formats, and stray or unreadable files.
#include <gmock/gmock.h>

#include <format>

#include "wick/data/image/decode.h"
#include "wick/tests/data/files_fixture.h"
#include "wick/tests/data/packing.h"

namespace wick::test {
namespace {

using namespace std::string_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

struct ImageSets : FilesFixture {
  /// Each image is one pixel, whose level is 'a' for the first path, 'b' for the second, and so on.
  static std::vector<NamedFile> make_images(const std::vector<std::string>& paths, std::vector<NamedFile> others = {}) {
    for (char level = 'a'; const std::string& path : paths)
      others.push_back({path, make_bmp_file(1, 2, std::string(6, level++))});
    return others;
  }

  /// Each sample's level and label, such as "a:cat b:dog".
  static std::string describe(const data::Dataset& dataset, data::Split data::Dataset::*split = &data::Dataset::train) {
    const SplitContent content = get_content(dataset, split);
    std::string text;
    for (std::size_t i = 0; i < content.labels.size(); ++i) {
      const auto level = static_cast<char>(content.values[i * content.values.size() / content.labels.size()]);
      text += std::format("{}{}:{}", i == 0 ? "" : " ", level, content.labels[i]);
    }
    return text;
  }
};

TEST_F(ImageSets, ClassMayBeInTheFileName) {
  const std::vector<std::string> paths{"train/dog.0.bmp", "train/dog.1.bmp", "train/maine_coon_10.bmp",
                                       "train/maine_coon (2).bmp", "test1/1.bmp"};
  const data::Dataset dataset = load(make_images(paths));
  EXPECT_EQ(describe(dataset), "a:dog b:dog d:maine_coon c:maine_coon");
  EXPECT_THAT(dataset.notes, Contains(HasSubstr("test1/1.bmp have no labels")));
  EXPECT_TRUE(is_rejected(make_images({"a.1.bmp", "a.2.bmp", "b.1.bmp", "b.2.bmp", "holiday.bmp"}), {"holiday.bmp"}));
  EXPECT_TRUE(is_rejected(make_images({"IMG_1.bmp", "IMG_2.bmp"}), {"holds no dataset"}));
}

TEST_F(ImageSets, ClassInTheFileNameComesBeforeASingleDirectory) {
  for (const std::string directory : {"images/", "train/train/"}) {
    EXPECT_EQ(describe(load(make_images(
                  {directory + "ox_1.bmp", directory + "ox_2.bmp", directory + "yak_1.bmp", directory + "yak_2.bmp"}))),
              "a:ox b:ox c:yak d:yak");
  }
}

TEST_F(ImageSets, LabelTableKeepsItsSplitsApart) {
  const auto files =
      make_images({"all/1.bmp", "all/2.bmp"}, {{"labels.csv", "file,label,split\n1.bmp,ox,train\n2.bmp,ox,test\n"}});
  EXPECT_EQ(describe(load(files), &data::Dataset::test), "b:ox");
  EXPECT_TRUE(is_rejected(
      make_images({"train/1.bmp", "train/2.bmp", "test/1.bmp", "test/3.bmp"}, {{"train.csv", "id,y\n1,a\n2,b\n3,a\n"}}),
      {"missing", "\"3\""}));
}

TEST_F(ImageSets, FeatureTableIsTheDatasetBesideNumberedImagesAndOtherBinaryFiles) {
  const auto files = make_images({"images/1.bmp", "images/2.bmp"},
                                 {{"train.csv", "id,label,mass\n1,ox,0.5\n2,yak,1.5\n"}, {"train.bin", "cache"}});
  EXPECT_THAT(get_content(load(files)).values, ElementsAre(0.5, 1.5));
}

TEST_F(ImageSets, LabelsMayBeInATable) {
  const std::vector<std::string> paths{"train/1.bmp", "train/2.bmp", "train/3.bmp", "test/1.bmp"};
  for (const char* table : {"id,breed\n3,ox\n1,yak\n2,ox\n", "3.bmp;ox\r\n1.bmp;yak\r\n2.bmp;ox\r\n",
                            "width,label,path\n9,ox,train\\3.bmp\n9,yak,./train/1.bmp\n9,ox,train/2\n"}) {
    const data::Dataset dataset =
        load(make_images(paths, {{"labels.csv", table}, {"sample_submission.csv", "id,breed\n1,ox\n"}}));
    EXPECT_EQ(describe(dataset), "c:ox b:ox a:yak") << table;
    EXPECT_THAT(dataset.notes, Contains(HasSubstr("left out: 1 of 4")));
  }
  const data::Dataset split =
      load(make_images(paths, {{"train.csv", "id,y\n1,ox\n2,yak\n"}, {"test.csv", "id,y\n1,yak\n"}}));
  EXPECT_EQ(describe(split, &data::Dataset::test), "d:yak");

  const auto wide = make_images(paths, {{"labels.csv", "id,age,sex\n1.bmp,5,f\n2.bmp,6,m\n"}});
  EXPECT_TRUE(is_rejected(wide, {"id, age, sex", "label_column"}));
  EXPECT_EQ(describe(load(wide, {.label_column = "sex"})), "a:f b:m");
  EXPECT_TRUE(is_rejected(make_images(paths, {{"labels.csv", "id,y\n1,a\n2,b\n7,a\n"}}), {"missing", "\"7\""}));
  EXPECT_TRUE(
      is_rejected(make_images(paths, {{"labels.csv", "id,y\n1,a\n2,b\n2,a\n"}}), {"train/2.bmp is in two rows"}));
}

TEST_F(ImageSets, ClassDirectoriesComeBeforeATableUnlessLabelColumnIsSet) {
  const auto files = make_images({"ox/1.bmp", "yak/2.bmp"}, {{"meta.csv", "file,site\n1.bmp,north\n2.bmp,south\n"}});
  EXPECT_EQ(describe(load(files)), "a:ox b:yak");
  EXPECT_EQ(describe(load(files, {.label_column = "site"})), "a:north b:south");
}

TEST_F(ImageSets, DatasetBesideExamplesOrItsOwnCopyIsAmbiguous) {
  EXPECT_TRUE(is_rejected(make_images({"Dataset/0/1.bmp", "Dataset/0/2.bmp", "Dataset/1/1.bmp", "Dataset/1/2.bmp",
                                       "Dataset/1/3.bmp", "Examples/1.bmp"}),
                          {"(Dataset, Examples)", "in Dataset (0, 1)"}));
  EXPECT_TRUE(
      is_rejected(make_images({"ox/1.bmp", "yak/1.bmp", "all/ox/1.bmp", "all/yak/1.bmp"}), {"in all (ox, yak)"}));
  EXPECT_EQ(describe(load(make_images({"ox/day/1.bmp", "ox/night/1.bmp", "yak/1.bmp"}))), "a:ox b:ox c:yak");
}

TEST_F(ImageSets, ClassesThatContainASplitWordAreNotSplits) {
  EXPECT_TRUE(is_rejected(make_images({"test_tube/1.bmp", "train_station/1.bmp"}), {"splits or classes"}));
  EXPECT_EQ(load(make_images({"ox/1.bmp", "test_tube/1.bmp", "train_station/1.bmp"})).classes.size(), 3);
  EXPECT_TRUE(is_rejected(make_images({"airport/day/1.bmp", "test_tube/day/1.bmp", "train_station/day/1.bmp"}),
                          {"test_tube, train_station beside airport", "splits or classes"}));
}

TEST_F(ImageSets, OutputDirectoriesInsideTheDataAreIgnored) {
  const auto files =
      make_images({"ox/1.bmp", "yak/1.bmp", "earlier/loss.png", "runs/show/samples.png", "runs/sweep/accuracy.png"},
                  {{"earlier/recipe.toml", ""},
                   {"earlier/metrics.json", ""},
                   {"runs/sweep/sweep.json", ""},
                   {"runs/sweep/report.html", ""}});
  EXPECT_EQ(describe(load(files)), "a:ox b:yak");
}

TEST_F(ImageSets, UpToFiveOrOnePercentOfUnreadableFilesAreSkipped) {
  for (const auto& [readable_count, max_skipped_count] : {std::pair{2, 5}, {693, 7}}) {
    std::vector<NamedFile> files = make_images({"ox/1.bmp", "yak/1.bmp"});
    for (int i = 2; i < readable_count; ++i) files.push_back({std::format("yak/{}.bmp", i), files[1].bytes});
    for (int i = 0; i < max_skipped_count; ++i) files.push_back({std::format("emu/{}.png", i), ""});
    const data::Dataset dataset = load(files);
    EXPECT_THAT(dataset.classes, ElementsAre("ox", "yak"));
    EXPECT_EQ(dataset.train.size(), readable_count);
    EXPECT_TRUE(describe(dataset).starts_with("a:ox b:yak"));
    EXPECT_TRUE(dataset.train.sample_name(0).ends_with("ox/1.bmp"));
    EXPECT_THAT(dataset.warnings, Contains(HasSubstr("emu/4.png is empty")));
    files.push_back({"ox/page.png", "<html>"});
    EXPECT_TRUE(is_rejected(files, {"emu/0.png is empty", "page.png is a web page"}));
  }
}

TEST_F(ImageSets, ZipArchiveMayHaveSymbolicLinks) {
  const auto files = make_images({"ox/1.bmp", "yak/1.bmp"}, {{"ox/2.bmp", "-> ../yak/1.bmp"}, {"name.txt", "ox"}});
  EXPECT_EQ(describe(load({{"set.zip", pack(files, "zip")}})), "a:ox b:ox b:yak");
}

TEST_F(ImageSets, ZipArchiveNamesAreDecodedFromTheEncoding) {
  // In GBK, the first name is valid UTF-8 too, and the second ends with the byte of a backslash.
  std::string zip = pack(make_images({"QQ/1.bmp", "ZZ/1.bmp"}), "zip");
  for (const auto& [placeholder, name] : {std::pair{"QQ/", "\xC3\xA8/"}, {"ZZ/", "\xD5\\/"}})
    for (std::size_t offset = 0; (offset = zip.find(placeholder)) != std::string::npos;) zip.replace(offset, 3, name);
  EXPECT_THAT(load({{"set.zip", zip}}, {.encoding = "gbk"}).classes, ElementsAre("猫", "誠"));
  EXPECT_TRUE(is_rejected({{"set.zip", zip}}, {"not UTF-8", "encoding"}));
}

TEST_F(ImageSets, ZipArchiveWithAPasswordIsRejectedForThat) {
  std::string zip = pack(make_images({"ox/1.bmp", "yak/1.bmp"}), "zip");
  zip[6] |= 1;  // The first member's encryption flag.
  EXPECT_TRUE(is_rejected({{"set.zip", zip}}, {"password"}));
}

TEST_F(ImageSets, EachClassMayBeOneNpyFile) {
  std::vector<NamedFile> files{{"ox.npy", make_npy_file("|u1", {2, 2, 1}, "aabb")},
                               {"yak.npy", make_npy_file("|u1", {1, 2, 1}, "cc")}};
  EXPECT_EQ(describe(load(files)), "a:ox b:ox c:yak");
  EXPECT_TRUE(is_rejected({{"part_0.npy", files[0].bytes}, {"part_1.npy", files[1].bytes}}, {"holds no dataset"}));
  files[1].bytes = make_npy_file("|u1", {2, 3}, "012345");
  EXPECT_TRUE(is_rejected(files, {"not one array for each class", "x.npy"}));
}

TEST_F(ImageSets, Cifar100GivesItsFineLabels) {
  const auto make_record = [](char fine_label, char level) {
    return std::string{'\x13', fine_label} + std::string(3072, level);
  };
  const data::Dataset dataset = load({{"train.bin", make_record(2, 'a') + make_record(0, 'b')},
                                      {"test.bin", make_record(2, 'c')},
                                      {"fine_label_names.txt", "apple\nfish\nbaby\n"}});
  EXPECT_EQ(describe(dataset), "a:baby b:apple");
  EXPECT_EQ(describe(dataset, &data::Dataset::test), "c:baby");
}

TEST_F(ImageSets, TwoLabelFilesNeedOnlyAgreeOnTheClasses) {
  std::vector<NamedFile> files{
      {"q-train-images-idx3-ubyte", make_idx_file({2, 2, 1}, "aabb")},
      {"q-train-labels-idx1-ubyte", make_idx_file({2}, "\3\4")},
      {"q-train-labels-idx2-int", make_idx_file({2, 2}, "\0\0\0\3\0\0\1\7\0\0\0\4\0\0\2\7"s, 0x0C)}};
  EXPECT_EQ(describe(load(files)), "a:3 b:4");
  files[1].bytes = make_idx_file({2}, "\3\5");
  EXPECT_TRUE(is_rejected(files, {"they differ"}));
}

TEST_F(ImageSets, WebPageAsATestFileIsNamedBeforeTheMissingTrainingFiles) {
  EXPECT_TRUE(is_rejected({{"t10k-images-idx3-ubyte.gz", "<html>"}, {"t10k-labels-idx1-ubyte.gz", "<html>"}},
                          {"is a web page"}));
}

TEST(ImageFormats, GifTiffAndWebpGiveTheirPixelsAndRejectTruncation) {
  // Each is the image [red, green; blue, white], encoded without loss.
  const std::string files[] = {
      "\107\111\106\70\67\141\2\0\2\0\201\0\0\377\377\377\0\377\0\377\0\0\0\0\377\54\0"
      "\0\0\0\2\0\2\0\0\10\7\0\5\4\30\0\40\40\0\73"s,
      "\111\111\52\0\10\0\0\0\12\0\0\1\4\0\1\0\0\0\2\0\0\0\1\1\4\0\1"
      "\0\0\0\2\0\0\0\2\1\3\0\3\0\0\0\206\0\0\0\3\1\3\0\1\0\0\0"
      "\1\0\0\0\6\1\3\0\1\0\0\0\2\0\0\0\21\1\4\0\1\0\0\0\214\0\0"
      "\0\25\1\3\0\1\0\0\0\3\0\0\0\26\1\4\0\1\0\0\0\2\0\0\0\27\1"
      "\4\0\1\0\0\0\14\0\0\0\34\1\3\0\1\0\0\0\1\0\0\0\0\0\0\0\10"
      "\0\10\0\10\0\377\0\0\0\377\0\0\0\377\377\377\377"s,
      "\122\111\106\106\54\0\0\0\127\105\102\120\126\120\70\114\37\0\0\0\57\1\100\0\0\37\40"
      "\20\110\336\37\72\215\371\27\20\24\374\37\335\374\107\144\17\340\6\14\21\375\17\1\0"s,
  };
  for (const std::string& file : files) {
    EXPECT_THAT(data::resize_and_crop(data::decode_image(file, "x"), {2, 2}, 3).pixels,
                ElementsAre(255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255));
    EXPECT_TRUE(throws([&] { data::decode_image(file.substr(0, file.size() - 9), "x.img"); }, {"x.img"}));
  }
}

}  // namespace
}  // namespace wick::test
