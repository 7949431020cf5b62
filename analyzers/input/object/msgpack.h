// Reads a MessagePack document: a small one whole, and a large one an item at a time.
// Malformed input, and a value of the wrong kind, throw std::runtime_error.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace wavegate::object::msgpack {

struct Node {
  enum Kind : uint8_t { kOther, kInteger, kText, kArray, kMap };
  Kind kind = kOther;
  int64_t integer = 0;  // Booleans too.
  std::string_view text;
  // Nodes in this subtree, which follow this one in document order.
  size_t size = 1;
};

// One value of a tree. An absent value has no children, and gives the defaults.
class Value {
 public:
  explicit Value(const Node* node = nullptr) : node_(node) {}

  explicit operator bool() const { return node_ != nullptr; }
  bool IsArray() const { return node_ != nullptr && node_->kind == Node::kArray; }
  bool IsText() const { return node_ != nullptr && node_->kind == Node::kText; }

  Value operator[](std::string_view key) const;
  Value At(size_t index) const;
  std::vector<Value> Items() const;
  std::vector<std::pair<std::string_view, Value>> Fields() const;
  int64_t Integer(int64_t absent = 0) const;
  bool Flag(bool absent = false) const { return Integer(absent ? 1 : 0) != 0; }
  std::string_view Text() const;

 private:
  const Node* node_;
};

// Its text lasts as long as `document`.
class Tree {
 public:
  explicit Tree(std::string_view document);
  Value root() const { return Value(nodes_.data()); }

 private:
  std::vector<Node> nodes_;
};

// Visits each item of the array under `key` in the document's top-level map; false if there is no such key.
// A Value lasts until `visit` returns, and its text as long as `document`.
bool ForEachItem(std::string_view document, std::string_view key, const std::function<void(Value)>& visit);

}  // namespace wavegate::object::msgpack
