// An IDX dataset loads identically regardless of file names, nesting and compression.
#include <array>

#include "wick/tests/data/idx_fixture.h"
#include "wick/tests/data/packing.h"

namespace wick::test {
namespace {

struct IdxSearch : IdxFixture {
  void rename(const std::string& prefix, const std::string& suffix = "") {
    for (NamedFile& file : files) file.name.insert(0, prefix).append(suffix);
  }
  void add_set(const std::string& prefix, const char* method = nullptr, unsigned seed = 0) {
    IdxSetOptions options = make_small_options();
    options.seed = seed;
    for (const NamedFile& file : make_idx_set(options)) {
      files.push_back(method != nullptr ? NamedFile{prefix + file.name + ".gz", compress(file.bytes, method)}
                                        : NamedFile{prefix + file.name, file.bytes});
    }
  }
};

TEST_F(IdxSearch, LoadsEverySpellingOfTheNames) {
  const std::vector<std::array<const char*, 4>> spellings{
      {"train-images-idx3-ubyte", "train-labels-idx1-ubyte", "t10k-images-idx3-ubyte", "t10k-labels-idx1-ubyte"},
      {"train-images.idx3-ubyte", "train-labels.idx1-ubyte", "test-images.idx3-ubyte", "test-labels.idx1-ubyte"},
      {"TRAIN-Images-IDX3-UBYTE", "Train_Labels.IDX", "T10K-images-idx3-ubyte (1).gz", "labels_test"},
      {"train/images.idx", "train/labels.idx", "test/images.idx", "test/t10k-labels-idx1-ubyte"}};
  for (const auto& names : spellings) {
    for (std::size_t i = 0; i < names.size(); ++i) files[i].name = names[i];
    EXPECT_TRUE(loads_unchanged()) << names[0];
  }
}

TEST_F(IdxSearch, LoadsUnderAPrefixOrInNestedDirectories) {
  for (const char* prefix : {"emnist-letters-", "MNIST/raw/", "数据/a/b/qmnist-"}) {
    reset();
    rename(prefix);
    EXPECT_TRUE(loads_unchanged()) << prefix;
  }
}

TEST_F(IdxSearch, LoadsFromDirectoriesNamedLikeTheFilesAndBesideThem) {
  for (NamedFile& file : files) file.name += '/' + file.name;
  EXPECT_TRUE(loads_unchanged());
  files.push_back({"train-images.idx3-ubyte", train_images()});
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, IgnoresOtherFiles) {
  for (const char* name : {"._train-images-idx3-ubyte", "__MACOSX/train-images-idx3-ubyte", "train-labels.csv",
                           "labels", "train-images-idx3-ubyte.gz.part", "README.md", "other.zip"}) {
    files.push_back({name, "junk"});
  }
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, AcceptsIdenticalCopiesAndRejectsDifferentOnes) {
  add_set("", "gzip");
  EXPECT_TRUE(loads_unchanged());
  train_images().back() ^= 1;
  EXPECT_TRUE(is_rejected({"train-images-idx3-ubyte and", "train-images-idx3-ubyte.gz", "differ"}));
}

TEST_F(IdxSearch, ListsSeveralSetsAndLoadsTheOneWhoseFileIsNamed) {
  rename("emnist-letters-");
  add_set("emnist-digits-", nullptr, 1);
  EXPECT_TRUE(is_rejected({"2 different", "emnist-digits-train-images-idx3-ubyte", "emnist-letters-train-images"}));
  source = "emnist-letters-train-images-idx3-ubyte";
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, RootDatasetTakesPrecedenceOverNestedOnes) {
  add_set("old/", nullptr, 1);
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, DecompressesByContentNotByName) {
  const std::vector<std::vector<const char*>> layerings{{"gzip"},  {"gzip", "gzip"}, {"xz"},
                                                        {"bzip2"}, {"zstd"},         {"xz", "gzip"}};
  for (const auto& methods : layerings) {
    reset();
    for (NamedFile& file : files) {
      for (const char* method : methods) file.bytes = compress(file.bytes, method);
    }
    EXPECT_TRUE(loads_unchanged()) << methods.front();
  }
  reset();
  rename("", ".gz");
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, ReadsGzipInSeveralMembersAndWithPadding) {
  train_images() =
      compress(train_images().substr(0, 100)) + compress(train_images().substr(100)) + std::string(9, '\0');
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, LoadsArchivesOfTheSet) {
  train_images() = compress(train_images());
  rename("./mnist/");
  files.push_back({"__MACOSX/mnist/._train-images-idx3-ubyte", "junk"});
  const std::string tar = pack(files, "pax");
  const std::vector<NamedFile> archives{{"set.zip", pack(files, "zip")},
                                        {"set.tar", pack(files, "gnutar")},
                                        {"set.tgz", compress(tar)},
                                        {"set.tar.xz", compress(tar, "xz")}};
  for (const NamedFile& archive : archives) {
    files = {archive};
    source = "";
    EXPECT_TRUE(loads_unchanged()) << "the directory of " << archive.name;
    source = files[0].name = "download";
    EXPECT_TRUE(loads_unchanged()) << archive.name;
  }
}

TEST_F(IdxSearch, LoadsAZipWhoseNamesAreMarkedAsUtf8) {
  rename("数据/");
  std::string zip = pack(files, "zip");
  for (auto offset = zip.find("PK\3\4"); offset != std::string::npos; offset = zip.find("PK\3\4", offset + 1))
    zip[offset + 7] |= 0x08;
  files = {{"set.zip", zip}};
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, LoadsAFileThatWasZippedByItself) {
  files[0] = {files[0].name + ".zip", pack({files[0]}, "zip")};
  EXPECT_TRUE(loads_unchanged());
}

TEST_F(IdxSearch, ReportsMissingFiles) {
  files.pop_back();
  EXPECT_TRUE(is_rejected({"t10k-images-idx3-ubyte", "no labels file"}));
  reset();
  files.erase(files.begin(), files.begin() + 2);
  EXPECT_TRUE(is_rejected({"no training files"}));
  files = {{"notes.txt", "text"}};
  EXPECT_TRUE(is_rejected({"holds no dataset", "train-images-idx3-ubyte"}));
  source = "notes.txt";
  EXPECT_TRUE(is_rejected({"notes.txt has no rows below its header"}));
}

TEST_F(IdxSearch, ReportsABrokenSymlinkAndIgnoresASymlinkCycle) {
  const TemporaryDirectory directory;
  write_idx_set(directory / "set", make_small_options());
  std::filesystem::create_symlink("self", directory / "self");
  EXPECT_EQ(data::load(directory.path()).train.size(), 30);
  std::filesystem::create_symlink("gone", directory / "set/train-labels-idx1-ubyte.gz");
  EXPECT_TRUE(throws([&] { data::load(directory.path()); }, {"train-labels-idx1-ubyte.gz", "No such file"}));
}

}  // namespace
}  // namespace wick::test
