#include "wick/data/array/class_arrays.h"

#include <map>

#include "wick/core/require.h"
#include "wick/data/array/array_file.h"
#include "wick/data/memory.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

template <Element T>
Tensor concatenate_samples(const std::vector<Tensor>& parts, int sample_count, const std::string& origin) {
  return generate_samples<T>(parts.front().shape().with(0, sample_count), origin, [&](std::span<T> elements) {
    auto next = elements.begin();
    for (const Tensor& part : parts) next = std::ranges::copy(part.view<T>(), next).out;
  });
}

Samples read_class_arrays(const std::vector<FileEntry>& files, const std::string& origin) {
  LabelReader labels{origin};
  std::vector<Tensor> parts;
  for (const FileEntry& file : files) {
    const Tensor& part = parts.emplace_back(ArrayFile{file}.read_images());
    const Tensor& first = parts.front();
    require(part.shape().with(0, 1) == first.shape().with(0, 1) && part.dtype() == first.dtype(),
            "{} is {} {}, but {} is {} {}, so they are not one array for each class.\n"
            "If they are samples and labels, name them x.npy and y.npy.",
            files.front().path, first.dtype(), first.shape(), file.path, part.dtype(), part.shape());
    const std::string name = fs::path{file.path}.stem();
    for (int i = 0; i < part.size(0); ++i) labels.add(name);
  }
  Samples samples{
      .origin = origin, .labels = labels.finish(), .notes = {"Each .npy file's name is the class of its samples."}};
  const auto count = static_cast<int>(samples.labels.indices.size());
  samples.images = parts.front().dtype() == DType::uint8 ? concatenate_samples<std::uint8_t>(parts, count, origin)
                                                         : concatenate_samples<float>(parts, count, origin);
  return samples;
}

}  // namespace

std::optional<Source> find_class_arrays(const SearchContext& search) {
  if (search.scope != SearchScope::anywhere || search.path.extension() == ".npz") return std::nullopt;
  std::map<fs::path, std::vector<FileEntry>> directories;
  for (const FileEntry& entry : search.entries) {
    const fs::path path{entry.path};
    if (path.extension() != ".npy") continue;
    // Numbered files such as part_0.npy or 0001.npy are shards or samples, and test.npy is a split.
    const std::string stem = path.stem();
    const std::size_t number_offset = stem.find_last_not_of("0123456789") + 1;
    const bool is_class_number = (number_offset == 0 && stem.size() <= 2) || stem.starts_with("class");
    if (number_offset < stem.size() && !is_class_number) return std::nullopt;
    if (const SplitKind named = parse_split_name(stem); named != SplitKind::unsplit && named != SplitKind::train)
      return std::nullopt;
    directories[path.parent_path()].push_back(entry);
  }
  Source source;
  for (const auto& [directory, files] : directories) {
    Source::Reader& reader = source[parse_split_name(directory.filename().native())];
    if (reader || files.size() < 2) return std::nullopt;
    reader = [files, origin = (search.path / directory).string()](const InputSchema*) {
      return read_class_arrays(files, origin);
    };
  }
  return directories.empty() ? std::nullopt : std::optional{source};
}

}  // namespace wick::data
