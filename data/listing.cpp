#include "wick/data/listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "wick/core/require.h"
#include "wick/data/archive.h"
#include "wick/data/limits.h"
#include "wick/data/placeholder_file.h"
#include "wick/data/strings.h"

namespace wick::data {
namespace {

namespace fs = std::filesystem;

std::vector<FileEntry> sort_by_path(std::vector<FileEntry> entries) {
  std::ranges::sort(entries, [](const FileEntry& a, const FileEntry& b) { return a.path < b.path; });
  return entries;
}

/// Decompresses the archive once, since seeking in a compressed stream would decompress from the start for each member.
std::function<std::unique_ptr<Stream>()> unpack_into_memory(Stream& archive) {
  return [name = archive.name(), stored = archive.stored_bytes(),
          bytes = std::make_shared<const ByteBuffer>(archive.read_rest())] { return open_shared(name, bytes, stored); };
}

std::string normalize_path(const std::string& path) {
  const fs::path normalized = fs::path{path}.lexically_normal().relative_path();
  return normalized.has_filename() ? normalized : normalized.parent_path();
}

using Opener = decltype(FileEntry::open_raw);
using Files = std::map<std::string, Opener>;

using Links = std::map<std::string, std::string>;

bool has_links_in(const std::string& directory, const Links& links) {
  const auto next = links.lower_bound(directory + '/');
  return next != links.end() && next->first.starts_with(directory + '/');
}

/// Adds the target file or directory contents to `files` under `path`. Returns false if `target` is not yet resolved.
bool resolve_link(const std::string& path, const std::string& target, const Links& unresolved, Files& files) {
  if (has_links_in(target, unresolved)) return false;
  Files resolved;
  if (files.contains(target)) resolved[path] = files[target];
  const std::string directory = target + '/';
  for (auto file = files.lower_bound(directory); file != files.end() && file->first.starts_with(directory); ++file) {
    resolved[path + file->first.substr(target.size())] = file->second;
  }
  const bool found = !resolved.empty();
  files.merge(resolved);
  return found;
}

/// Dangling and cyclic links are listed too, so that opening one reports the cause.
void add_links(Links links, const std::string& archive, Files& files) {
  const auto add_broken = [&](const std::string& path, const std::string& target) {
    files.emplace(path, [=]() -> std::unique_ptr<Stream> {
      reject(
          "{}/{} is a link to {}, which is not a file in that archive.\nPack it with tar --dereference, or with zip "
          "and no -y.",
          archive, path, target);
    });
  };
  constexpr int max_link_depth = 8;
  for (int pass = 0; pass < 2 * max_link_depth; ++pass) {
    std::erase_if(links, [&](const auto& link) {
      const auto& [path, target] = link;
      require(files.size() <= limits::files, "{} links to more than the limit of {} files.", archive, limits::files);
      if (resolve_link(path, target, links, files)) return true;
      // Directory links get further passes, after the broken links inside them have been removed.
      const bool is_broken = pass + 1 == 2 * max_link_depth || (pass >= max_link_depth && !has_links_in(target, links));
      if (is_broken) add_broken(path, target);
      return is_broken;
    });
  }
}

}  // namespace

// Kaggle, among others, wraps a large file in a single-member zip.
std::unique_ptr<Stream> FileEntry::open() const {
  auto stream = decompress(open_raw());
  if (!is_archive(*stream)) return stream;
  const std::vector<FileEntry> members = list_archive(*this);
  require(members.size() == 1, "{} is an archive of {} files, where one file was expected.\nUnpack it.", stream->name(),
          members.size());
  return decompress(members.front().open_raw());
}

FileEntry make_file_entry(const fs::path& file) {
  return {file.filename(), [file] { return open_file(file); }};
}

bool is_ignored_path(const fs::path& path) {
  return std::ranges::any_of(path, [](const fs::path& part) {
    const std::string& name = part.native();
    return name == "__MACOSX" || name == "Thumbs.db" || name == "desktop.ini" ||
           (name.starts_with('.') && name != "." && name != "..");
  });
}

std::vector<FileEntry> list_directory(const fs::path& directory, int depth) try {
  std::vector<FileEntry> entries;
  std::size_t entry_count = 0;
  const std::size_t prefix = (directory / "").native().size();
  const fs::directory_iterator readable{directory};  // Throws if the root is unreadable; subdirectories are skipped.
  constexpr auto options =
      fs::directory_options::follow_directory_symlink | fs::directory_options::skip_permission_denied;
  for (fs::recursive_directory_iterator item{directory, options}; item != end(item); ++item) {
    require(++entry_count <= limits::files,
            "{} holds more than the limit of {} files.\nName the dataset's own directory.", directory.native(),
            limits::files);
    std::error_code status_error;  // A broken link is listed, so that opening it reports the cause.
    const bool is_directory = item->is_directory(status_error);
    const bool is_ignored = is_ignored_path(item->path().filename());
    if (is_ignored || status_error || item.depth() == depth) item.disable_recursion_pending();
    if (is_ignored || is_directory || (!status_error && item->is_other())) continue;
    const std::string& file = item->path().native();
    entries.push_back({file.substr(prefix), [file] { return open_file(file); }});
  }
  return sort_by_path(std::move(entries));
} catch (const fs::filesystem_error& error) {
  reject("{} cannot be read: {}.", directory.string(), error.code().message());
}

void remove_output_files(std::vector<FileEntry>& entries) {
  std::map<std::string_view, std::set<std::string_view>> directories;
  for (const FileEntry& entry : entries) {
    if (!entry.directory().empty() && is_one_of(entry.file_name(), {"recipe.toml", "metrics.json", "sweep.json",
                                                                    "report.html", "confusion.png", "samples.png"}))
      directories[entry.directory()].insert(entry.file_name());
  }
  std::set<std::string, std::less<>> outputs;
  for (const auto& [directory, names] : directories) {
    const auto is_inside = [&](const FileEntry& entry) { return entry.directory() == directory; };
    if (names.size() > 1 || (names.contains("samples.png") && std::ranges::count_if(entries, is_inside) == 1))
      outputs.emplace(directory);
  }
  if (!outputs.empty())
    std::erase_if(entries, [&](const FileEntry& entry) { return outputs.contains(entry.directory()); });
}

std::vector<FileEntry> list_archive(const FileEntry& archive, const std::string& prefix, const std::string& encoding) {
  const auto stream = decompress(archive.open_raw());
  reject_placeholder_file(stream->name(), stream->peek());
  if (!is_archive(*stream)) return {};
  const auto open = std::make_shared<std::function<std::unique_ptr<Stream>()>>(
      stream->is_compressed() ? unpack_into_memory(*stream) : archive.open_raw);
  Files files;  // For a duplicate path the last member wins, unless it is a link to itself.
  Links links;
  const std::vector<ArchiveMember> members = list_members(*open);
  const bool is_encoded = !encoding.empty() && !std::ranges::all_of(members, is_utf8, &ArchiveMember::path);
  const auto decode_path = [&](const std::string& path) {
    return normalize_path(is_encoded ? to_utf8(path, encoding.c_str()).value_or(path) : path);
  };
  for (const ArchiveMember& member : members) {
    const std::string path = decode_path(member.path);
    if (member.link.empty()) {
      links.erase(path);
      files[path] = [open, offset = member.offset] { return open_member((*open)(), offset); };
    } else if (decode_path(member.link) != path) {
      files.erase(path);
      links[path] = decode_path(member.link);
    }
  }
  add_links(std::move(links), stream->name(), files);
  std::vector<FileEntry> entries;
  for (auto& [path, opener] : files)
    if (!is_ignored_path(path)) entries.push_back({prefix + path, std::move(opener)});
  return entries;
}

}  // namespace wick::data
