// A TOML value tree with source locations and ordered keys.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace wick::recipe {

struct Node;
struct Entry;
using List = std::vector<Node>;
using Table = std::vector<Entry>;  ///< in the order written

struct Node {
  Node();
  Node(bool boolean);
  Node(int number);
  Node(std::int64_t number);
  Node(double number);
  Node(const char* text);
  Node(std::string text);
  Node(List list);
  Node(Table table);

  // Out of line, because the variant's own are costly to compile.
  Node(const Node& other);
  Node(Node&& other) noexcept;
  Node& operator=(const Node& other);
  Node& operator=(Node&& other) noexcept;
  ~Node();

  /// Null if the node holds something else.
  template <class T>
  const T* as() const {
    return std::get_if<T>(&value);
  }

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Table> value;
  std::string location;  ///< where the user wrote it, such as "digits.toml:14"
};

struct Entry {
  std::string key;
  Node node;
};

/// Null if the key is absent.
const Entry* find(const Table& table, std::string_view key);
/// For a key that is known to be there.
const Entry& at(const Table& table, std::string_view key);
/// Replaces the entry with the same key, or else appends.
void set(Table& table, Entry entry);

template <class T>
List list_of(const std::vector<T>& values) {
  return {values.begin(), values.end()};
}

}  // namespace wick::recipe
