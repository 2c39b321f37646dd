#include "wick/data/cifar.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <sstream>

#include "wick/core/require.h"
#include "wick/data/memory.h"
#include "wick/data/parallel.h"
#include "wick/data/placeholder_file.h"

namespace wick::data {
namespace {

constexpr std::size_t cifar_image_bytes = std::size_t{3} * 32 * 32;

struct CifarFormat {
  std::size_t label_bytes;  ///< the last is the class; CIFAR-100's first is the superclass
  int class_count;
  std::string_view names_file;

  std::size_t get_record_bytes() const { return label_bytes + cifar_image_bytes; }
};

bool is_cifar100_name(std::string_view file) { return file == "train.bin" || file == "test.bin"; }

CifarFormat get_cifar_format(const FileEntry& batch) {
  return is_cifar100_name(batch.file_name()) ? CifarFormat{2, 100, "fine_label_names.txt"}
                                             : CifarFormat{1, 10, "batches.meta.txt"};
}

bool is_pickled_name(std::string_view file) { return !to_lower(file).contains(".bin"); }

std::size_t count_records(const FileEntry& batch) {
  const CifarFormat format = get_cifar_format(batch);
  const std::size_t record_bytes = format.get_record_bytes();
  const auto stream = batch.open();
  const std::string& name = stream->name();
  require(!stream->peek().starts_with('\x80') || !is_pickled_name(batch.file_name()),
          "{} is from CIFAR-10's Python version, which is pickled, and wick never loads pickles.\n"
          "Use the binary version, cifar-10-binary.tar.gz, which `wick data fetch cifar10` downloads.",
          name);
  const std::string_view prefix = stream->peek();
  if (prefix.empty() || static_cast<unsigned char>(prefix[0]) >= 10 * format.label_bytes)
    reject_placeholder_file(name, prefix);
  const std::uint64_t bytes = stream->measure_size();
  require(bytes % record_bytes == 0,
          "{} is truncated or too long: its {} bytes are {} records of {} bytes, and {} bytes more.\n"
          "Download or copy it again.",
          name, bytes, bytes / record_bytes, record_bytes, bytes % record_bytes);
  return bytes / record_bytes;
}

void read_records(const FileEntry& batch, std::span<char> labels, std::uint8_t* pixels) {
  constexpr std::size_t block_records = 32;
  const CifarFormat format = get_cifar_format(batch);
  const std::size_t record_bytes = format.get_record_bytes();
  const auto stream = batch.open();
  std::string block;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (row % block_records == 0) {
      block.resize(std::min(block_records, labels.size() - row) * record_bytes);
      require(stream->read(block) == block.size(), "{} changed while it was being read.", stream->name());
    }
    const char* record = &block[row % block_records * record_bytes];
    labels[row] = record[format.label_bytes - 1];
    std::memcpy(pixels + row * cifar_image_bytes, record + format.label_bytes, cifar_image_bytes);
    const int label = static_cast<unsigned char>(labels[row]);
    require(label < format.class_count,
            "{} has the label {} in row {}, but CIFAR-{}'s are 0 to {}.\nDownload it again.", stream->name(), label,
            row + 1, format.class_count, format.class_count - 1);
  }
}

/// Replaces each numeric label in `classes` with its name from `file`, keeping the order.
void read_class_names(const FileEntry& file, std::vector<std::string>& classes) {
  const auto stream = file.open();
  std::istringstream lines{std::string{stream->peek(1 << 12)}};
  std::vector<std::string> names;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    names.push_back(line.substr(0, line.find_last_not_of(" \r") + 1));
  }
  const bool distinct = std::set(names.begin(), names.end()).size() == names.size();
  for (std::string& label : classes) {
    const std::size_t index = std::stoul(label);
    require(distinct && index < names.size() && is_utf8(names[index]),
            "{} has no unique UTF-8 name for the class {}.\nDownload it again, or remove it.", stream->name(), label);
    label = names[index];
  }
}

void check_batch_numbers(const std::vector<FileEntry>& batches, const SearchContext& search) {
  for (std::size_t number = 1; number <= batches.size(); ++number) {
    const auto has_number = [&](const FileEntry& batch) {
      return split_words(batch.file_name())[2] == std::to_string(number);
    };
    require(std::ranges::any_of(batches, has_number),
            "{} has {} training batches, but no data_batch_{}.bin.\nUnpack the archive again, with one copy of each.",
            search.path.string(), batches.size(), number);
  }
}

}  // namespace

bool is_cifar_name(std::string_view file) {
  if (is_cifar100_name(file)) return true;
  if (to_lower(file).find("_batch") != 4) return false;
  std::vector<std::string> words = split_words(file);
  while (words.back() == "bin" || is_compression_suffix(words.back())) words.pop_back();
  return words.size() == 3 ? words[0] == "data" && words[2].find_first_not_of("0123456789") == std::string::npos
                           : words.size() == 2 && words[0] == "test";
}

Samples read_cifar_batches(const std::vector<FileEntry>& batches, const std::optional<FileEntry>& names) {
  std::vector<std::size_t> row_offsets{0};
  for (const FileEntry& batch : batches) row_offsets.push_back(row_offsets.back() + count_records(batch));
  Samples samples{.origin = batches.front().open_raw()->name()};
  std::vector<char> numbers(row_offsets.back());
  samples.images = generate_samples<std::uint8_t>(
      {static_cast<int>(row_offsets.back()), 3, 32, 32}, samples.origin, [&](auto pixels) {
        for_each_index(batches.size(), [&](std::size_t i) {
          read_records(batches[i], {&numbers[row_offsets[i]], row_offsets[i + 1] - row_offsets[i]},
                       &pixels[row_offsets[i] * cifar_image_bytes]);
        });
      });
  LabelReader labels{samples.origin};
  for (const char number : numbers) labels.add(number);
  samples.labels = labels.finish();
  if (names) read_class_names(*names, samples.labels.classes);
  return samples;
}

Source open_cifar_file(const std::filesystem::path& file) {
  const std::filesystem::path names_path = file.parent_path() / get_cifar_format(make_file_entry(file)).names_file;
  const auto names = exists(names_path) ? std::optional{make_file_entry(names_path)} : std::nullopt;
  return {.train = [=](const InputSchema* /*schema*/) { return read_cifar_batches({make_file_entry(file)}, names); }};
}

std::optional<Source> find_cifar(const SearchContext& search) {
  std::vector<FileEntry> batches;
  for (const FileEntry& entry : search.entries) {
    if (is_cifar_name(entry.file_name()) && search.is_in_scope(entry)) batches.push_back(entry);
  }
  // Other programs write train.bin too.
  const auto is_cifar100 = [](const FileEntry& batch) { return is_cifar100_name(batch.file_name()); };
  const auto is_unrelated = [&, has_cifar10 = !std::ranges::all_of(batches, is_cifar100)](const FileEntry& batch) {
    const CifarFormat format = get_cifar_format(batch);
    const bool has_names = std::ranges::contains(search.entries, format.names_file, &FileEntry::file_name);
    return is_cifar100(batch) &&
           (has_cifar10 || (!has_names && batch.open()->measure_size() % format.get_record_bytes() != 0));
  };
  std::erase_if(batches, is_unrelated);
  const auto is_pickled = [](const FileEntry& batch) { return is_pickled_name(batch.file_name()); };
  if (!std::ranges::all_of(batches, is_pickled)) std::erase_if(batches, is_pickled);
  if (batches.empty()) return std::nullopt;

  std::set<std::string> directories;
  std::map<SplitKind, std::vector<FileEntry>> splits;
  for (const FileEntry& batch : batches) {
    directories.insert(search.path / batch.directory());
    splits[parse_split_name(batch.file_name())].push_back(batch);
  }
  if (directories.size() > 1)
    reject_ambiguous_source(search, "copies of CIFAR", {directories.begin(), directories.end()});
  if (splits.contains(SplitKind::unsplit)) check_batch_numbers(splits[SplitKind::unsplit], search);
  if (splits.contains(SplitKind::test)) splits[SplitKind::test].resize(1);  // Any other is a compressed copy.

  const auto found = std::ranges::find(
      search.entries, std::string{batches.front().directory()}.append(get_cifar_format(batches.front()).names_file),
      &FileEntry::path);
  const auto names = found == search.entries.end() ? std::nullopt : std::optional{*found};
  Source source;
  for (const auto& split_kind : splits) {
    source[split_kind.first] = [files = split_kind.second, names](const InputSchema* /*schema*/) {
      return read_cifar_batches(files, names);
    };
  }
  return source;
}

}  // namespace wick::data
