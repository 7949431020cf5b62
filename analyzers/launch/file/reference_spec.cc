#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "analyzers/launch/file/spec_reader.h"

namespace wavegate::launch::spec {
namespace {

using namespace coordinate;  // NOLINT(google-build-using-namespace)
using formats::yaml::Fail;
using formats::yaml::Fields;
using formats::yaml::Items;
using formats::yaml::LineOf;
using formats::yaml::Text;

// A key of a layer.
struct Key {
  enum Need : uint8_t { kRequired, kOptional };

  std::string_view name;
  Need need = kRequired;
  // What an operand may vary with. A number has none.
  Names coordinates;
  bool is_output = false;
};

std::vector<Key> AttentionKeys() {
  return {{"sequences", Key::kOptional},
          {"heads", Key::kOptional},
          {"kv_heads", Key::kOptional},
          {"channels"},
          {"value_channels", Key::kOptional},
          {"scale", Key::kOptional},
          {"causal", Key::kOptional},
          {"queries", Key::kRequired, {kSequence}},
          {"keys", Key::kRequired, {kSequence}},
          {"q", Key::kRequired, {kSequence, kHead, kQuery, kChannel}},
          {"k", Key::kRequired, {kSequence, kHead, kKey, kChannel}},
          {"v", Key::kRequired, {kSequence, kHead, kKey, kChannel}},
          {"o", Key::kRequired, {kSequence, kHead, kQuery, kChannel}, true},
          {"lse", Key::kOptional, {kSequence, kHead, kQuery}, true}};
}

std::vector<Key> ExpertsKeys() {
  return {{"tokens"},
          {"choices", Key::kOptional},
          {"model"},
          {"hidden"},
          {"partial_sums", Key::kOptional},
          {"expert", Key::kRequired, {kToken, kChoice}},
          {"weight", Key::kRequired, {kToken, kChoice}},
          {"x", Key::kRequired, {kToken, kChoice, kExpert, kColumn}},
          {"gate", Key::kRequired, {kExpert, kRow, kColumn}},
          {"up", Key::kOptional, {kExpert, kRow, kColumn}},
          {"down", Key::kRequired, {kExpert, kRow, kColumn}},
          {"hidden_scale", Key::kOptional, {kExpert, kColumn}},
          {"out", Key::kRequired, {kToken, kColumn}, true}};
}

class ReferenceReader {
 public:
  ReferenceReader(Reader& reader, const File& file) : reader_(reader), file_(file) {}

  Gemm ReadGemm(const YAML::Node& node) {
    const Fields fields(node, "the reference",
                        {"op", "a", "b", "c", "d", "alpha", "beta", "scales", "a_blocks", "b_blocks", "bias",
                         "activation", "multiply", "accumulate"});
    Gemm gemm{.a = ReadMatrix(fields.Required("a"), "M", "K", Form::kMatrix),
              .b = ReadMatrix(fields.Required("b"), "K", "N", Form::kMatrix),
              .c = ReadMatrix(fields["c"], "M", "N", Form::kRepeated),
              .d = ReadMatrix(fields.Required("d"), "M", "N", Form::kMatrix),
              .bias = ReadMatrix(fields["bias"], "M", "N", Form::kRepeated),
              .a_blocks = ReadMatrix(fields["a_blocks"], "M", "K", Form::kBlocks),
              .b_blocks = ReadMatrix(fields["b_blocks"], "K", "N", Form::kBlocks),
              .alpha = reader_.ReadOptional(fields["alpha"]),
              .beta = reader_.ReadOptional(fields["beta"]),
              .activation = ReadActivation(fields["activation"]),
              .multiply = reader_.ReadType(fields["multiply"]),
              .accumulate = reader_.ReadType(fields["accumulate"])};
    if (fields["beta"]) fields.Required("c");
    for (const YAML::Node& item : Items(fields["scales"], "scales"))
      gemm.scales.push_back(ReadMatrix(item, "M", "N", Form::kRepeated));
    CheckOutput(fields["d"], gemm.d.buffer);
    return gemm;
  }

  Layer ReadLayer(const YAML::Node& node, Layer::Kind kind) {
    const bool is_attention = kind == Layer::kAttention;
    const std::vector<Key> keys = is_attention ? AttentionKeys() : ExpertsKeys();
    const std::string_view rounding = is_attention ? "probabilities" : "intermediate";
    std::vector<std::string_view> names = {"op", rounding};
    if (!is_attention) names.emplace_back("activation");
    for (const Key& key : keys) names.push_back(key.name);
    const Fields fields(node, "the reference", names);

    Layer layer{.kind = kind, .rounding = reader_.ReadType(fields.Required(rounding))};
    if (!is_attention) layer.activation = ReadActivation(fields.Required("activation"));
    for (const Key& key : keys) {
      const YAML::Node value = key.need == Key::kRequired ? fields.Required(key.name) : fields[key.name];
      if (!value) continue;
      if (key.coordinates.empty()) {
        layer.numbers[std::string(key.name)] = reader_.ReadValue(value);
      } else {
        layer.operands[std::string(key.name)] =
            reader_.ReadChoice(value, [&](const YAML::Node& option) { return ReadOperand(option, key); });
      }
    }
    return layer;
  }

 private:
  enum class Form : uint8_t { kMatrix, kRepeated, kBlocks };

  Choice<Activation> ReadActivation(const YAML::Node& node) {
    return reader_.ReadWord<Activation>(node, "activation", {"none", "relu", "gelu", "silu"});
  }

  void CheckOutput(const YAML::Node& node, std::string_view name) const {
    const Buffer& buffer = *std::ranges::find(file_.buffers, name, &Buffer::name);
    const auto is_output = [](const auto& option) { return option.thing == Role::kOutput; };
    if (std::ranges::none_of(buffer.role.options, is_output) || buffer.expect || buffer.expect_file)
      Fail(node, absl::StrFormat("%s needs \"role: output\", and no expectation of its own", name));
  }

  Value ReadOperand(const YAML::Node& node, const Key& key) {
    Value value = reader_.ReadOperand(node, key.coordinates);
    for (const std::string& name : value.expression.names()) {
      if (key.coordinates.contains(name) && reader_.IsDefined(name))
        Fail(node, absl::StrFormat("\"%s\" is a coordinate here, so give the constant another name", name));
    }
    if (!key.is_output) return value;
    if (value.expression.ElementOf().empty())
      Fail(node,
           absl::StrFormat("%s must be one element of an output, written as NAME[SUBSCRIPTS]", key.name));
    CheckOutput(node, value.expression.ElementOf());
    return value;
  }

  // Turns the axis "K/32" into "K".
  static void TakeBlock(const YAML::Node& node, Operand& operand) {
    const auto axis =
        std::ranges::find_if(operand.axes, [](const std::string& each) { return each.starts_with("K/"); });
    uint32_t block = 0;
    if (axis == operand.axes.end() || !absl::SimpleAtoi(axis->substr(2), &block) || block == 0)
      Fail(node, absl::StrFormat("write the size of a block into the axis, such as %s[..., K / 32]",
                                 operand.buffer));
    operand.block = block;
    *axis = "K";
  }

  // Each axis is `row`, `column` or batch. A matrix has the first two, after the batch if it has one.
  Operand ReadMatrix(const YAML::Node& node, const std::string& row, const std::string& column, Form form) {
    if (!node) return {};
    const std::string text = absl::StrReplaceAll(Text(node, "an operand"), {{" ", ""}});
    std::vector<std::string> parts = absl::StrSplit(text, absl::ByAnyChar("[,]"), absl::SkipEmpty());
    if (parts.empty()) Fail(node, "an operand needs a buffer's name");
    Operand operand{LineOf(node), reader_.BufferName(node, parts.front()), {parts.begin() + 1, parts.end()}};
    if (form == Form::kBlocks) TakeBlock(node, operand);
    const auto count = [&](const std::string& axis) -> size_t {
      return std::ranges::count(operand.axes, axis);
    };
    const size_t batches = !operand.axes.empty() && operand.axes.front() == "batch" ? 1 : 0;
    const size_t least = form == Form::kMatrix ? 1 : 0;
    if (count(row) + count(column) + batches != operand.axes.size() ||
        std::max(count(row), count(column)) > 1 || std::min(count(row), count(column)) < least) {
      Fail(node, absl::StrFormat("write the buffer with its axes in storage order, such as %1$s[%2$s, %3$s], "
                                 "%1$s[%3$s, %2$s] or %1$s[batch, %2$s, %3$s]",
                                 operand.buffer, row, column));
    }
    for (const std::string& axis : operand.axes) reader_.Use(axis);
    return operand;
  }

  Reader& reader_;
  const File& file_;
};

}  // namespace

void ReadReference(const YAML::Node& node, Reader& reader, File& file) {
  if (!node.IsMap() || !node["op"]) Fail(node, "the reference needs \"op\": gemm, attention or moe");
  const size_t op = formats::yaml::Choice(node["op"], "op", {"gemm", "attention", "moe"});
  ReferenceReader references(reader, file);
  if (op == 0) {
    file.reference = references.ReadGemm(node);
  } else {
    file.reference = references.ReadLayer(node, op == 1 ? Layer::kAttention : Layer::kExperts);
  }
}

}  // namespace wavegate::launch::spec
