#include "wick/data/array/array_set.h"

#include <format>
#include <future>

#include "wick/core/require.h"
#include "wick/data/array/array_file.h"

namespace wick::data {
namespace {

/// Reports a corrupt file before a missing one, since it is the more likely cause.
[[noreturn]] void reject_incomplete(const ArraySet& set, SplitKind split_kind, const std::filesystem::path& path) {
  for (const auto& [other_kind, other] : set.splits) {
    for (const auto* copies : {&other.images, &other.labels}) {
      for (const FileEntry& copy : *copies) ArrayFile{copy}.check_payload();
    }
  }
  const ArrayPair& pair = set.splits.at(split_kind);
  const bool has_images = !pair.images.empty();
  const char* split = std::array{"", "train", "val", "eval", "test"}[static_cast<int>(split_kind)];
  const char* separator = split_kind == SplitKind::unsplit ? "" : "_";
  const std::string example = set.is_idx
                                  ? std::format("{}{}{}-ubyte", split, split_kind == SplitKind::unsplit ? "" : "-",
                                                has_images ? "labels-idx1" : "images-idx3")
                                  : std::format("{}{}{}", has_images ? "y" : "x", separator, split);
  reject("{} has {}, but no {} file for it.\nAdd one to the same directory, with a name like {}.", path.string(),
         (has_images ? pair.images : pair.labels).front().path, has_images ? "labels" : "images", example);
}

/// Label files need only give the same `labels`: QMNIST has a plain and an extended one.
void check_copies_identical(const std::vector<FileEntry>& copies, const Labels* labels = nullptr) {
  for (std::size_t i = 1; i < copies.size(); ++i) {
    if (has_same_content(*copies[0].open(), *copies[i].open())) continue;
    ArrayFile other{copies[i]};
    if (labels == nullptr) {
      other.check_payload();
    } else if (const Labels others = other.read_labels();
               others.indices == labels->indices && others.classes == labels->classes) {
      continue;
    }
    reject("{} and {} should be copies of one file, but they differ.\nRemove the one that is wrong.",
           copies[0].open()->name(), other.name());
  }
}

Samples read_pair(const ArrayPair& files) {
  ArrayFile images{files.images.front()};
  if (files.labels.empty()) return {.origin = images.name()};
  ArrayFile labels{files.labels.front()};
  if (images.sample_count() != labels.sample_count()) {
    images.check_payload();
    labels.check_payload();
    reject("{} has {} images, but {} has {} labels.\nThe two files must come from one set.", images.name(),
           images.sample_count(), labels.name(), labels.sample_count());
  }
  Samples samples{.origin = images.name(), .images = images.read_images(), .labels = labels.read_labels()};
  check_copies_identical(files.images);
  check_copies_identical(files.labels, &samples.labels);
  return samples;
}

}  // namespace

Source open_array_set(const ArraySet& set, const std::filesystem::path& path) {
  Source source;
  for (const auto& [split_kind, files] : set.splits) {
    // Competition test sets have no labels. For IDX, missing labels indicate an incomplete download.
    const bool may_lack_labels = split_kind == SplitKind::test && !set.is_idx;
    if (files.images.empty() || (files.labels.empty() && !may_lack_labels)) reject_incomplete(set, split_kind, path);
    source[split_kind] = [pair = files](const InputSchema* /*schema*/) { return read_pair(pair); };
  }
  // Decompression dominates and is serial per stream, so the test split is read concurrently with the training split.
  if (source.test) {
    source.test = [started = std::make_shared<std::future<Samples>>(std::async(source.test, nullptr))](
                      const InputSchema*) { return started->get(); };
  }
  return source;
}

}  // namespace wick::data
