// Datasets with one directory per class. Image decoding and resizing are tested separately.
#include "wick/tests/data/files_fixture.h"
#include "wick/tests/data/packing.h"

namespace wick::test {
namespace {

struct ClassDirectories : FilesFixture {
  static std::string make_gray_bmp(char level, int height = 2, int width = 3) {
    return make_bmp_file(height, width, std::string(std::size_t{3} * height * width, level));
  }
  static std::vector<std::string> labels(const std::vector<NamedFile>& all) { return get_content(load(all)).labels; }
  /// The classes a and b in each directory.
  static std::vector<NamedFile> make_class_files(const std::vector<std::string>& directories) {
    std::vector<NamedFile> all;
    for (const std::string& directory : directories) {
      for (const char* image : {"/a/1.bmp", "/b/1.bmp"}) all.push_back({directory + image, make_gray_bmp('a')});
    }
    return all;
  }

  std::vector<NamedFile> files{
      {"10/a.bmp", make_gray_bmp('a')}, {"9/z.BMP", make_gray_bmp('b')}, {"猫/more/é.bmp", make_gray_bmp('c')}};
};

TEST_F(ClassDirectories, IgnoresMetadataFilesAndLoadsFromAnArchive) {
  SplitContent expected{"uint8 [3, 1, 2, 3]", {}, {"9", "10", "猫"}};
  for (const float level : {'b', 'a', 'c'}) expected.values.insert(expected.values.end(), 6, level);
  for (const char* name :
       {"9/.DS_Store", "9/Thumbs.db", "9/._z.bmp", "__MACOSX/9/z.bmp", "9/notes.txt", "labels.csv", "cover.png"}) {
    files.push_back({name, "junk"});
  }
  EXPECT_EQ(get_content(load(files)), expected);
  for (NamedFile& file : files) file.name.insert(0, "pets/all/");
  EXPECT_EQ(get_content(load(files)), expected);
  EXPECT_EQ(get_content(load({{"pets.zip", pack(files, "zip")}})), expected);
  EXPECT_TRUE(load(files).train.sample_name(0).ends_with("/pets/all/9/z.BMP"));
}

TEST_F(ClassDirectories, FollowsLinksInATarArchive) {
  std::vector<NamedFile> linked{{"a/1.bmp", make_gray_bmp('a')},
                                {"a/1.bmp", "=> a/1.bmp"},
                                {"a/2.bmp", "-> .3"},
                                {"a/.3", "=> a/1.bmp"},
                                {"b/1.bmp", "-> ../.all/x.bmp"},
                                {"c", "-> .all"},
                                {".all/x.bmp", make_gray_bmp('x')}};
  EXPECT_EQ(get_content(load({{"set.tar", pack(linked, "gnutar")}})),
            get_content(load({{"a/1.bmp", make_gray_bmp('a')},
                              {"a/2.bmp", make_gray_bmp('a')},
                              {"b/1.bmp", make_gray_bmp('x')},
                              {"c/x.bmp", make_gray_bmp('x')}})));
  linked.push_back({"d", "-> z"});
  linked.push_back({"z/1.bmp", make_gray_bmp('z')});
  linked.push_back({"z/2.bmp", "-> 1.bmp"});
  EXPECT_EQ(load({{"set.tar", pack(linked, "gnutar")}}).train.size(), 8);
  linked.push_back({"b/2.bmp", "-> /elsewhere/y.bmp"});
  EXPECT_TRUE(load({{"set.tar", pack(linked, "gnutar")}}).warnings.back().contains("b/2.bmp is a link"));
}

TEST_F(ClassDirectories, SplitsAreDirectoriesThatHoldClasses) {
  const data::Dataset dataset = load({{"seg_train/seg_train/a/1.bmp", make_gray_bmp('a')},
                                      {"seg_train/seg_train/b/1.bmp", make_gray_bmp('b')},
                                      {"val/a/1.bmp", make_gray_bmp('c')},
                                      {"Testing/c/1.bmp", make_gray_bmp('d', 9, 9)},
                                      {"train.csv", "junk"}});
  EXPECT_EQ(dataset.classes, (std::vector<std::string>{"a", "b", "c"}));
  EXPECT_EQ(dataset.validation.size(), 1);
  EXPECT_EQ(get_content(dataset, &data::Dataset::test),
            (SplitContent{"uint8 [1, 1, 2, 3]", std::vector<float>(6, 'd'), {"c"}}));
  EXPECT_EQ(load({{"train/a/1.bmp", make_gray_bmp('a')}, {"test/1.bmp", make_gray_bmp('b')}}).test.size(), 0);
  EXPECT_EQ(labels({{"bus/1.bmp", make_gray_bmp('a')}, {"train/1.bmp", make_gray_bmp('b')}}),
            (std::vector<std::string>{"bus", "train"}));
  EXPECT_TRUE(is_rejected({{"train/1.bmp", make_gray_bmp('a')}, {"test/1.bmp", make_gray_bmp('b')}},
                          {"subdirectory per class"}));
}

TEST_F(ClassDirectories, SplitsAreFoundByManyNamesAndAtAnyDepth) {
  for (const auto& directories : std::vector<std::vector<std::string>>{{"trainingSet", "testSet"},
                                                                       {"trainset", "test1"},
                                                                       {"MNISTTrain", "eval"},
                                                                       {"all/train", "all/test", "examples"}}) {
    const data::Dataset dataset = load(make_class_files(directories));
    EXPECT_EQ(dataset.classes, (std::vector<std::string>{"a", "b"})) << directories[0];
    EXPECT_EQ(dataset.test.size(), 2) << directories[0];
  }
  EXPECT_EQ(load(make_class_files({"train", "eval", "test"})).validation.size(), 2);
  EXPECT_EQ(labels({{"test1/1.bmp", make_gray_bmp('a')}, {"test2/1.bmp", make_gray_bmp('b')}}).size(), 2);
  EXPECT_TRUE(is_rejected(make_class_files({"full/train", "small/train"}), {"2 different sets", "small"}));
  EXPECT_TRUE(is_rejected(make_class_files({"bus", "car", "train"}), {"bus, car", "splits or classes"}));
}

TEST_F(ClassDirectories, SkippedFilesAreReported) {
  EXPECT_TRUE(load(make_class_files({"train", "test", "spare"})).notes.at(0).ends_with("spare."));
  EXPECT_TRUE(load(make_class_files({"all/train", "spare"})).notes.at(0).ends_with("2 of 4."));
  EXPECT_TRUE(load(make_class_files({"fit", "check"})).notes.at(0).starts_with("Each class has the directories a, b."));
  files.push_back({"dog/1.raw", "?"});
  EXPECT_TRUE(load(files).notes.at(0).ends_with("dog/1.raw."));
  files.push_back({"dog/2.ppm", "P6 1 1 255 abc"});
  EXPECT_TRUE(load(files).warnings.back().contains("dog/2.ppm is not a PNG, JPEG"));
}

TEST_F(ClassDirectories, SizeAndChannelsFollowTheImagesUnlessGiven) {
  files.push_back({"9/wide.bmp", make_gray_bmp('d', 5, 40)});
  EXPECT_EQ(get_content(load(files)).type_and_shape, "uint8 [4, 1, 64, 64]");
  files.push_back({"猫/red.bmp", make_bmp_file(1, 1, "z  ")});
  const SplitContent color = get_content(load(files, {.image_size = {{1, 2}}}));
  EXPECT_EQ(color.type_and_shape, "uint8 [5, 3, 1, 2]");
  EXPECT_EQ(std::vector(color.values.end() - 6, color.values.end()),
            (std::vector<float>{'z', 'z', ' ', ' ', ' ', ' '}));
  EXPECT_EQ(get_content(load(files, {.image_size = {{4, 4}}, .channels = 1})).type_and_shape, "uint8 [5, 1, 4, 4]");
}

TEST_F(ClassDirectories, StoredImagesAreResizedAsImagesAre) {
  const data::LoadOptions options{.image_size = {{5, 4}}, .channels = 3};
  const SplitContent stored = get_content(
      load({{"x.npy", make_npy_file("|u1", {1, 2, 2}, " z0A")}, {"y.npy", make_npy_file("|u1", {1}, "\1")}}, options));
  EXPECT_EQ(stored, get_content(load({{"1/a.bmp", make_bmp_file(2, 2, "   zzz000AAA")}, {"notes", ""}}, options)));
}

TEST_F(ClassDirectories, CorruptImageIsReportedWithItsCause) {
  const std::pair<std::string, std::string> causes[] = {{"", "is empty"},
                                                        {"<html>", "is a web page"},
                                                        {"version https://git-lfs", "git lfs pull"},
                                                        {"notes", "is not a PNG"},
                                                        {make_gray_bmp('a', 9, 9).substr(0, 100), "truncated"}};
  for (const auto& [bytes, cause] : causes) {
    files[1].bytes = bytes;
    const std::string note = load(files).warnings.back();
    EXPECT_TRUE(note.contains("9/z.BMP") && note.contains(cause)) << note;
  }
}

}  // namespace
}  // namespace wick::test
