#include "analyzers/launch/file/launch_spec.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzers/launch/file/kernel_pattern.h"
#include "common/formats/shape.h"
#include "common/formats/yaml.h"

namespace wavegate::launch::spec {
namespace {

using formats::yaml::Choice;
using formats::yaml::Entries;
using formats::yaml::Fail;
using formats::yaml::Fields;
using formats::yaml::Items;
using formats::yaml::LineOf;
using formats::yaml::Text;

constexpr auto kShapeNames = std::to_array<std::string_view>({"M", "N", "K", "batch"});

bool IsShapeName(std::string_view name) { return std::ranges::find(kShapeNames, name) != kShapeNames.end(); }

std::vector<std::string_view> TypeNames() {
  std::vector<std::string_view> names;
  for (const TypeInfo& info : Types()) names.push_back(info.name);
  return names;
}

Type ReadType(const YAML::Node& node) { return Types()[Choice(node, "type", TypeNames())].type; }

double ReadTolerance(const YAML::Node& node) {
  double value = 0;
  if (node && (!absl::SimpleAtod(Text(node, "a tolerance"), &value) || !(value >= 0) || std::isinf(value))) {
    Fail(node, "a tolerance must be a number, 0 or more");
  }
  return value;
}

v1::Shape ReadShape(const YAML::Node& node) {
  // Tensile puts the batch third, and MxNxKxBATCH last.
  if (node.IsSequence()) Fail(node, "write a shape as MxNxK or MxNxKxBATCH, and not as a list");
  const std::string text = Text(node, "a shape");
  const absl::StatusOr<v1::Shape> shape = formats::ParseShape(text);
  if (!shape.ok()) Fail(node, absl::StrFormat("\"%s\" is not a shape: %s", text, shape.status().message()));
  return *shape;
}

std::vector<uint64_t> ReadOrder(const YAML::Node& node, size_t rank) {
  std::vector<uint64_t> order;
  for (const YAML::Node& item : Items(node, "order")) {
    if (!absl::SimpleAtoi(Text(item, "an axis"), &order.emplace_back())) order.back() = rank;
  }
  std::vector<uint64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  if (rank == 0 || !std::ranges::is_permutation(order, axes)) {
    Fail(node, absl::StrFormat("order must list each of the %d axes once, counting from 0", rank));
  }
  return order;
}

class Parser {
 public:
  explicit Parser(std::span<const object::InputFile> files) : files_(files) {}

  File Read(const YAML::Node& root) {
    const Fields fields(root, "a launch file",
                        {"version", "kernel", "shapes", "constants", "require", "buffers", "launches",
                         "reference", "tolerance"});
    fields.RequireFirstVersion();
    if (fields["kernel"]) file_.kernel = Text(fields["kernel"], "kernel");
    for (const std::string& name : CaptureNames(file_.kernel)) Define(name, fields["kernel"]);
    for (const YAML::Node& item : Items(fields["shapes"], "shapes")) file_.shapes.push_back(ReadShape(item));

    for (const auto& [key, value] : Entries(fields["constants"], "constants")) {
      file_.constants.push_back(ReadConstant(key.Scalar(), value));
      Define(key.Scalar(), key);
    }
    file_.requirements = ReadValues(fields["require"], "require");
    const auto buffers = Entries(fields["buffers"], "buffers");
    for (const auto& [key, value] : buffers) buffer_names_.insert(key.Scalar());
    for (const auto& [key, value] : buffers) file_.buffers.push_back(ReadBuffer(key, value));
    for (const YAML::Node& item : Items(fields.Required("launches"), "launches")) {
      file_.launches.push_back(ReadLaunch(item));
    }
    if (file_.launches.empty()) Fail(root, "launches is empty");
    if (fields["reference"]) file_.gemm = ReadGemm(fields["reference"]);
    if (fields["tolerance"]) {
      const Fields tolerance(fields["tolerance"], "tolerance", {"absolute", "relative"});
      file_.tolerance = {ReadTolerance(tolerance["absolute"]), ReadTolerance(tolerance["relative"])};
    }
    return std::move(file_);
  }

 private:
  void Define(const std::string& name, const YAML::Node& at) {
    if (name == "index" || std::ranges::count(file_.shape_names, name) > 0 || !names_.insert(name).second) {
      Fail(at, absl::StrFormat("the name \"%s\" is already in use", name));
    }
  }

  // Whether the name has a value. A size of the shape does, unless a constant has taken its name.
  bool Use(const std::string& name) {
    if (IsShapeName(name) && names_.insert(name).second) file_.shape_names.push_back(name);
    return names_.contains(name);
  }

  Value ReadValue(const YAML::Node& node, const std::set<std::string>& further_names = {}) {
    const std::string text = Text(node, "an expression");
    const absl::StatusOr<Expression> expression = Expression::Parse(text);
    if (!expression.ok()) {
      const bool split = std::ranges::count(text, '(') != std::ranges::count(text, ')');
      Fail(node, std::string(expression.status().message()) +
                     (split ? "; inside [ ] or { }, quote an expression that has a comma" : ""));
    }
    for (const std::string& name : expression->names()) {
      if (further_names.contains(name) || Use(name)) continue;
      std::set<std::string> known = further_names;
      known.insert(names_.begin(), names_.end());
      for (const std::string_view size : kShapeNames) known.emplace(size);
      Fail(node,
           absl::StrFormat("unknown name \"%s\"; the names here are %s", name, absl::StrJoin(known, ", ")));
    }
    return {*expression, LineOf(node)};
  }

  Constant ReadConstant(const std::string& name, const YAML::Node& node) {
    if (!node.IsMap()) return {.name = name, .value = ReadValue(node)};
    const Fields fields(node, "constant " + name, {"kernel_matches"});
    return {.name = name, .pattern = Text(fields.Required("kernel_matches"), "kernel_matches")};
  }

  std::optional<Value> ReadOptional(const YAML::Node& node) {
    return node ? std::optional(ReadValue(node)) : std::nullopt;
  }

  std::vector<Value> ReadValues(const YAML::Node& node, std::string_view what) {
    std::vector<Value> values;
    for (const YAML::Node& item : Items(node, what)) values.push_back(ReadValue(item));
    return values;
  }

  std::string BufferName(const YAML::Node& node, const std::string& name) const {
    if (!buffer_names_.contains(name)) {
      Fail(node, absl::StrFormat("unknown buffer \"%s\"; the buffers are: %s", name,
                                 absl::StrJoin(buffer_names_, ", ")));
    }
    return name;
  }

  NpyFile ReadArray(const YAML::Node& node) const {
    const std::string name = Text(node, "a file name");
    const auto found = std::ranges::find(files_, name, &object::InputFile::name);
    if (found == files_.end()) {
      Fail(node, absl::StrFormat(
                     "there is no %s; it must be a .npy file, named from the launch file's folder", name));
    }
    const absl::StatusOr<NpyFile> array = ReadNpy(found->bytes);
    if (!array.ok()) Fail(node, absl::StrFormat("%s: %s", name, array.status().message()));
    return *array;
  }

  Buffer ReadBuffer(const YAML::Node& key, const YAML::Node& node) {
    Buffer buffer{.name = key.Scalar(), .line = LineOf(key)};
    const std::string what = "buffer " + buffer.name;
    if (node.IsMap() && node["pointers"]) {
      const Fields fields(node, what, {"pointers", "count", "stride"});
      buffer.pointers = {BufferName(node, Text(fields["pointers"], "pointers")),
                         ReadValue(fields.Required("count")), ReadValue(fields.Required("stride"))};
      return buffer;
    }
    const Fields fields(node, what,
                        {"type", "shape", "role", "fill", "range", "value", "file", "view", "order", "expect",
                         "expect_file"});
    if (fields["role"])
      buffer.role = static_cast<Role>(Choice(fields["role"], "role", {"input", "output", "scratch"}));
    ReadFill(fields, buffer);
    ReadExpectation(fields, buffer);

    // A file can stand in for the type and the shape.
    const std::optional<NpyFile>& array = buffer.file ? buffer.file : buffer.expect_file;
    const bool typed = array && !array->opaque && !fields["type"];
    buffer.type = typed ? array->array.type : ReadType(fields.Required("type"));
    if (!array || fields["shape"]) {
      buffer.shape = ReadValues(fields.Required("shape"), "shape");
      if (buffer.shape.empty()) Fail(key, "shape needs at least one axis");
    }
    buffer.view = ReadValues(fields["view"], "view");
    if (fields["view"] || fields["order"]) {
      const size_t own_rank = buffer.shape.empty() && array ? array->extents.size() : buffer.shape.size();
      buffer.order = ReadOrder(fields.Required("order"), buffer.view.empty() ? own_rank : buffer.view.size());
    }
    return buffer;
  }

  void ReadFill(const Fields& fields, Buffer& buffer) {
    const std::string_view key = fields.OneOf({"range", "value", "file"});
    enum Kind : uint8_t { kRandom, kPoison, kZero };
    // Inputs, outputs and scratch buffers have these as defaults, in this order.
    auto kind = static_cast<Kind>(buffer.role);
    if (fields["fill"]) {
      kind = static_cast<Kind>(Choice(fields["fill"], "fill", {"random", "poison", "zero"}));
      if (!key.empty() && (key != "range" || kind != kRandom)) fields.OneOf({"fill", key});
    }
    if (key == "range") {
      buffer.range = ReadValues(fields[key], key);
      if (buffer.range.size() != 2) Fail(fields[key], "range must be [lowest, highest]");
    } else if (key == "value") {
      buffer.value = ReadValue(fields[key], {"index"});
    } else if (key == "file") {
      buffer.file = ReadArray(fields[key]);
    } else if (kind != kRandom) {
      buffer.fill = kind == kZero ? Fill(Zero{}) : Fill(Poison{});
    }
  }

  void ReadExpectation(const Fields& fields, Buffer& buffer) {
    const std::string_view key = fields.OneOf({"expect", "expect_file"});
    if (key.empty()) return;
    if (buffer.role != Role::kOutput) Fail(fields[key], absl::StrFormat("%s needs \"role: output\"", key));
    if (key == "expect_file") {
      buffer.expect_file = ReadArray(fields[key]);
      return;
    }
    std::set<std::string> names = buffer_names_;
    names.insert("index");
    buffer.expect = ReadValue(fields[key], names);
  }

  Argument ReadArgument(const YAML::Node& node) {
    std::vector<std::string_view> kinds = TypeNames();
    kinds.insert(kinds.begin(), "pointer");
    std::vector<std::string_view> keys = kinds;
    keys.insert(keys.end(), {"offset", "plus"});
    const Fields fields(node, "an argument", keys);
    const std::string_view kind = fields.OneOf(kinds);
    if (kind.empty())
      Fail(node, "an argument needs a type and a value, such as \"pointer: A\" or \"u32: N\"");

    Argument argument{.line = LineOf(node), .offset = ReadOptional(fields["offset"])};
    if (kind == "pointer") {
      if (!fields[kind].IsNull()) argument.buffer = BufferName(node, Text(fields[kind], kind));
      argument.value = ReadOptional(fields["plus"]);
    } else {
      fields.OneOf({kind, "plus"});
      argument.type = std::ranges::find(Types(), kind, &TypeInfo::name)->type;
      argument.value = ReadValue(fields[kind]);
    }
    return argument;
  }

  Launch ReadLaunch(const YAML::Node& node) {
    const Fields fields(node, "a launch", {"kernel", "grid", "block", "lds", "arguments"});
    Launch launch{.line = LineOf(node),
                  .kernel = fields["kernel"] ? Text(fields["kernel"], "kernel") : file_.kernel,
                  .grid = ReadValues(fields.Required("grid"), "grid"),
                  .block = ReadValues(fields.Required("block"), "block"),
                  .lds = ReadOptional(fields["lds"])};
    for (const size_t rank : {launch.grid.size(), launch.block.size()}) {
      if (rank == 0 || rank > 3) Fail(node, "grid and block each take one to three sizes");
    }
    for (const YAML::Node& item : Items(fields["arguments"], "arguments")) {
      launch.arguments.push_back(ReadArgument(item));
    }
    return launch;
  }

  // Each axis is `row`, `column` or batch. A matrix has the first two, after the batch if it has one.
  Operand ReadOperand(const YAML::Node& node, const std::string& row, const std::string& column,
                      bool matrix) {
    if (!node) return {};
    const std::string text = absl::StrReplaceAll(Text(node, "an operand"), {{" ", ""}});
    std::vector<std::string> parts = absl::StrSplit(text, absl::ByAnyChar("[,]"), absl::SkipEmpty());
    if (parts.empty()) Fail(node, "an operand needs a buffer's name");
    Operand operand{LineOf(node), BufferName(node, parts.front()), {parts.begin() + 1, parts.end()}};
    const auto count = [&](const std::string& axis) -> size_t {
      return std::ranges::count(operand.axes, axis);
    };
    const size_t batches = !operand.axes.empty() && operand.axes.front() == "batch" ? 1 : 0;
    const size_t least = matrix ? 1 : 0;
    if (count(row) + count(column) + batches != operand.axes.size() ||
        std::max(count(row), count(column)) > 1 || std::min(count(row), count(column)) < least) {
      Fail(node, absl::StrFormat("write the buffer with its axes in storage order, such as %1$s[%2$s, %3$s], "
                                 "%1$s[%3$s, %2$s] or %1$s[batch, %2$s, %3$s]",
                                 operand.buffer, row, column));
    }
    for (const std::string& axis : operand.axes) Use(axis);
    return operand;
  }

  Gemm ReadGemm(const YAML::Node& node) {
    const Fields fields(node, "the reference",
                        {"op", "a", "b", "c", "d", "alpha", "beta", "scales", "bias", "activation",
                         "multiply", "accumulate"});
    Choice(fields.Required("op"), "op", {"gemm"});
    Gemm gemm{.a = ReadOperand(fields.Required("a"), "M", "K", true),
              .b = ReadOperand(fields.Required("b"), "K", "N", true),
              .c = ReadOperand(fields["c"], "M", "N", false),
              .d = ReadOperand(fields.Required("d"), "M", "N", true),
              .bias = ReadOperand(fields["bias"], "M", "N", false),
              .alpha = ReadOptional(fields["alpha"]),
              .beta = ReadOptional(fields["beta"])};
    if (fields["beta"]) fields.Required("c");
    for (const YAML::Node& item : Items(fields["scales"], "scales")) {
      gemm.scales.push_back(ReadOperand(item, "M", "N", false));
    }
    if (fields["activation"]) {
      gemm.activation = static_cast<Activation>(
          Choice(fields["activation"], "activation", {"none", "relu", "gelu", "silu"}));
    }
    if (fields["multiply"]) gemm.multiply = ReadType(fields["multiply"]);
    if (fields["accumulate"]) gemm.accumulate = ReadType(fields["accumulate"]);

    const Buffer& output = *std::ranges::find(file_.buffers, gemm.d.buffer, &Buffer::name);
    if (output.role != Role::kOutput || output.expect || output.expect_file) {
      Fail(fields["d"],
           absl::StrFormat("%s needs \"role: output\", and no expectation of its own", output.name));
    }
    return gemm;
  }

  std::span<const object::InputFile> files_;
  File file_;
  std::set<std::string> names_;
  std::set<std::string> buffer_names_;
};

}  // namespace

absl::Status Error::ToStatus(const std::string& file_name) const {
  return absl::InvalidArgumentError(absl::StrFormat("%s:%d: %s", file_name, line_, what()));
}

absl::StatusOr<File> Parse(const std::string& text, const std::string& name,
                           std::span<const object::InputFile> files) {
  File file;
  absl::Status status =
      formats::yaml::ReadYaml(name, text, [&](const YAML::Node& root) { file = Parser(files).Read(root); });
  if (!status.ok()) return status;
  return file;
}

}  // namespace wavegate::launch::spec
