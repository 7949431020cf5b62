#include "analyzers/input/object/msgpack.h"

#include <llvm/BinaryFormat/MsgPackReader.h>

#include <stdexcept>
#include <utility>

namespace wavegate::object::msgpack {
namespace {

using llvm::msgpack::Object;
using llvm::msgpack::Reader;
using llvm::msgpack::Type;

constexpr size_t kLargestItem = 1 << 20;

Object Read(Reader& reader) {
  Object object;
  llvm::Expected<bool> read = reader.read(object);
  if (!read) throw std::runtime_error("it is not valid MessagePack: " + llvm::toString(read.takeError()));
  if (!*read) throw std::runtime_error("it is cut short");
  return object;
}

uint64_t Children(const Object& object) {
  if (object.Kind == Type::Map) return 2 * object.Length;
  return object.Kind == Type::Array ? object.Length : 0;
}

void Skip(Reader& reader) {
  for (uint64_t pending = 1; pending > 0; --pending) pending += Children(Read(reader));
}

Node ToNode(const Object& object) {
  switch (object.Kind) {
    case Type::Int:
      return {Node::kInteger, object.Int};
    case Type::UInt:
      return {Node::kInteger, static_cast<int64_t>(object.UInt)};
    case Type::Boolean:
      return {Node::kInteger, object.Bool ? 1 : 0};
    case Type::String:
      return {.kind = Node::kText, .text = object.Raw};
    case Type::Array:
      return {Node::kArray};
    case Type::Map:
      return {Node::kMap};
    default:
      return {};
  }
}

void ReadTree(Reader& reader, std::vector<Node>& nodes) {
  nodes.clear();
  // Each open node, with the children that it still awaits.
  std::vector<std::pair<size_t, uint64_t>> open;
  while (nodes.empty() || !open.empty()) {
    if (nodes.size() == kLargestItem) throw std::runtime_error("one of its entries is too large");
    const Object object = Read(reader);
    if (!open.empty()) --open.back().second;
    open.emplace_back(nodes.size(), Children(object));
    nodes.push_back(ToNode(object));
    for (; !open.empty() && open.back().second == 0; open.pop_back()) {
      nodes[open.back().first].size = nodes.size() - open.back().first;
    }
  }
}

}  // namespace

Value Value::operator[](std::string_view key) const {
  if (node_ == nullptr || node_->kind != Node::kMap) return Value();
  for (const Node* entry = node_ + 1; entry < node_ + node_->size;) {
    const Node* value = entry + entry->size;
    if (entry->text == key) return Value(value);
    entry = value + value->size;
  }
  return Value();
}

std::vector<Value> Value::Items() const {
  std::vector<Value> items;
  if (!IsArray()) return items;
  for (const Node* item = node_ + 1; item < node_ + node_->size; item += item->size) items.emplace_back(item);
  return items;
}

std::vector<std::pair<std::string_view, Value>> Value::Fields() const {
  std::vector<std::pair<std::string_view, Value>> fields;
  if (node_ == nullptr || node_->kind != Node::kMap) return fields;
  for (const Node* key = node_ + 1; key < node_ + node_->size;) {
    const Node* value = key + key->size;
    fields.emplace_back(key->text, Value(value));
    key = value + value->size;
  }
  return fields;
}

Value Value::At(size_t index) const {
  const std::vector<Value> items = Items();
  return index < items.size() ? items[index] : Value();
}

int64_t Value::Integer(int64_t absent) const {
  if (node_ == nullptr) return absent;
  if (node_->kind != Node::kInteger) throw std::runtime_error("a value that should be a number is not");
  return node_->integer;
}

std::string_view Value::Text() const {
  if (node_ == nullptr) return {};
  if (node_->kind != Node::kText) throw std::runtime_error("a value that should be text is not");
  return node_->text;
}

Tree::Tree(std::string_view document) {
  Reader reader{llvm::StringRef(document)};
  ReadTree(reader, nodes_);
}

bool ForEachItem(std::string_view document, std::string_view key, const std::function<void(Value)>& visit) {
  Reader reader{llvm::StringRef(document)};
  const Object root = Read(reader);
  if (root.Kind != Type::Map) return false;
  std::vector<Node> nodes;
  for (size_t entry = 0; entry < root.Length; ++entry) {
    ReadTree(reader, nodes);
    if (nodes.front().text != key) {
      Skip(reader);
      continue;
    }
    const Object array = Read(reader);
    if (array.Kind != Type::Array) return false;
    for (size_t item = 0; item < array.Length; ++item) {
      ReadTree(reader, nodes);
      visit(Value(nodes.data()));
    }
    return true;
  }
  return false;
}

}  // namespace wavegate::object::msgpack
