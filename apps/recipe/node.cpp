#include "wick/apps/recipe/node.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace wick::recipe {

Node::Node() = default;
Node::Node(bool boolean) : value{boolean} {}
Node::Node(int number) : value{std::int64_t{number}} {}
Node::Node(std::int64_t number) : value{number} {}
Node::Node(double number) : value{number} {}
Node::Node(const char* text) : value{std::string{text}} {}
Node::Node(std::string text) : value{std::move(text)} {}
Node::Node(List list) : value{std::move(list)} {}
Node::Node(Table table) : value{std::move(table)} {}
Node::Node(const Node& other) = default;
Node::Node(Node&& other) noexcept = default;
Node& Node::operator=(const Node& other) = default;
Node& Node::operator=(Node&& other) noexcept = default;
Node::~Node() = default;

const Entry* find(const Table& table, std::string_view key) {
  const auto entry = std::ranges::find(table, key, &Entry::key);
  return entry != table.end() ? &*entry : nullptr;
}

const Entry& at(const Table& table, std::string_view key) {
  const Entry* entry = find(table, key);
  if (entry == nullptr) throw std::out_of_range{"no key named " + std::string{key}};
  return *entry;
}

void set(Table& table, Entry entry) {
  const auto present = std::ranges::find(table, entry.key, &Entry::key);
  (present != table.end() ? *present : table.emplace_back()) = std::move(entry);
}

}  // namespace wick::recipe
