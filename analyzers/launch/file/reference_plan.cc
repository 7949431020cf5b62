#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

#include "absl/strings/str_format.h"
#include "analyzers/launch/file/evaluator.h"
#include "analyzers/launch/reference/inputs.h"

namespace wavegate::launch {
namespace {

using spec::Error;

constexpr int kScaleReach = 2;

void CheckIsOutput(const Buffer& buffer, int line, const Evaluator& evaluator) {
  if (buffer.role != Role::kOutput)
    throw Error(line, absl::StrFormat("%s is not an output%s", buffer.name, evaluator.at_shape));
}

class GemmPlanner {
 public:
  GemmPlanner(const spec::File& file, const Evaluator& evaluator, Plan& plan)
      : file_(file), evaluator_(evaluator), plan_(plan) {}

  Gemm Run(const spec::Gemm& given) {
    const int line = given.d.line;
    const Type input = plan_.Find(given.a.buffer).type;
    CheckIsOutput(plan_.Find(given.d.buffer), line, evaluator_);
    Gemm gemm{.shape = {Size("M", line), Size("N", line), Size("K", line), Size("batch", line)},
              .a = MakeView(given.a, "M"),
              .b = MakeView(given.b, "K"),
              .c = MakeView(given.c, "M"),
              .d = MakeView(given.d, "M"),
              .alpha = given.alpha ? evaluator_.Evaluate(*given.alpha).value : 1,
              .beta = given.beta ? evaluator_.Evaluate(*given.beta).value : 1,
              .accumulator = evaluator_.Choose(given.accumulate, input == Type::kF64 ? input : Type::kF32),
              .bias = MakeView(given.bias, "M"),
              .activation = evaluator_.Choose(given.activation),
              .a_blocks = MakeBlocks(given.a_blocks, "M"),
              .b_blocks = MakeBlocks(given.b_blocks, "K")};
    if (gemm.shape.batch > 1 && given.d.axes.front() != "batch") {
      throw Error(line, absl::StrFormat("the batch is %d, but d has no batch axis", gemm.shape.batch));
    }
    double gain = std::abs(gemm.alpha);
    for (const spec::Operand& scale : given.scales) {
      Narrow(gemm.scales.emplace_back(MakeView(scale, "M")), kScaleReach);
      gain *= kScaleReach;
    }
    for (const View& view : {gemm.a, gemm.b, gemm.c, gemm.bias}) Narrow(view, Random().high);
    if (HasDefaultFill(gemm.a.buffer) && HasDefaultFill(gemm.b.buffer) && gemm.a.buffer != gemm.b.buffer) {
      std::tie(plan_.Find(gemm.a.buffer).fill, plan_.Find(gemm.b.buffer).fill) =
          ChooseOperandRanges(plan_, gemm, evaluator_.Choose(given.multiply, input), gain);
    }
    return gemm;
  }

 private:
  uint64_t Size(const std::string& axis, int line) const {
    if (!evaluator_.scope.contains(axis)) return 1;
    return evaluator_.Count({*Expression::Parse(axis), line});
  }

  View MakeView(const spec::Operand& operand, const std::string& row) const {
    if (operand.buffer.empty()) return {};
    const Buffer& buffer = plan_.Find(operand.buffer);
    View view{.buffer = buffer.name};
    if (operand.axes.empty() && buffer.Elements() == 1) return view;
    if (operand.axes.size() != buffer.extents.size()) {
      throw Error(operand.line, absl::StrFormat("%s has %d axes, but %d are named here", buffer.name,
                                                buffer.extents.size(), operand.axes.size()));
    }
    uint64_t stride = 1;
    for (size_t i = operand.axes.size(); i-- > 0;) {
      const std::string& axis = operand.axes[i];
      const uint64_t block = axis == "K" ? operand.block : 1;
      if (const uint64_t size = (Size(axis, operand.line) + block - 1) / block; buffer.extents[i] < size) {
        const std::string what = block == 1 ? axis : absl::StrFormat("K / %d", block);
        throw Error(operand.line, absl::StrFormat("axis %d of %s has %d elements, but %s is %d", i,
                                                  buffer.name, buffer.extents[i], what, size));
      }
      uint64_t& within_matrix = axis == row ? view.row : view.column;
      (axis == "batch" ? view.batch : within_matrix) = stride;
      stride *= buffer.extents[i];
    }
    return view;
  }

  BlockScales MakeBlocks(const spec::Operand& operand, const std::string& row) {
    if (operand.buffer.empty()) return {};
    Buffer& buffer = plan_.Find(operand.buffer);
    if (HasDefaultFill(buffer.name)) buffer.fill = BlockScaleRange(buffer.type);
    return {MakeView(operand, row), operand.block};
  }

  bool HasDefaultFill(const std::string& name) const {
    const auto given = std::ranges::find(file_.buffers, name, &spec::Buffer::name);
    return given != file_.buffers.end() && given->range.empty() &&
           std::holds_alternative<Random>(plan_.Find(name).fill);
  }

  void Narrow(const View& view, int reach) {
    if (!HasDefaultFill(view.buffer)) return;
    Buffer& buffer = plan_.Find(view.buffer);
    buffer.fill = DefaultRange(buffer.type, reach);
  }

  const spec::File& file_;
  const Evaluator& evaluator_;
  Plan& plan_;
};

class LayerPlanner {
 public:
  LayerPlanner(const spec::Layer& given, const Evaluator& evaluator, const Plan& plan)
      : given_(given), evaluator_(evaluator), plan_(plan) {}

  Attention MakeAttention() const {
    Attention layer{.constants = evaluator_.scope,
                    .sequences = Count("sequences"),
                    .heads = Count("heads"),
                    .kv_heads = Count("kv_heads", Count("heads")),
                    .channels = Count("channels"),
                    .value_channels = Count("value_channels", Count("channels")),
                    .queries = Required("queries"),
                    .keys = Required("keys"),
                    .q = Required("q"),
                    .k = Required("k"),
                    .v = Required("v"),
                    .o = Output("o", Required("o")),
                    .lse = Optional("lse"),
                    .scale = Real("scale", 1 / std::sqrt(static_cast<double>(Count("channels")))),
                    .causal = Real("causal", 0) != 0,
                    .probabilities = evaluator_.Choose(given_.rounding)};
    if (layer.lse) Output("lse", *layer.lse);
    if (layer.heads % layer.kv_heads != 0) {
      throw Error(given_.numbers.at("kv_heads").line,
                  absl::StrFormat("kv_heads is %d%s, which does not divide the %d heads", layer.kv_heads,
                                  evaluator_.at_shape, layer.heads));
    }
    return layer;
  }

  Experts MakeExperts() const {
    return {.constants = evaluator_.scope,
            .tokens = Count("tokens"),
            .choices = Count("choices"),
            .model = Count("model"),
            .hidden = Count("hidden"),
            .expert = Required("expert"),
            .weight = Required("weight"),
            .x = Required("x"),
            .gate = Required("gate"),
            .up = Optional("up"),
            .down = Required("down"),
            .hidden_scale = Optional("hidden_scale"),
            .out = Output("out", Required("out")),
            .activation = evaluator_.Choose(given_.activation),
            .intermediate = evaluator_.Choose(given_.rounding),
            .partial_sums = Count("partial_sums")};
  }

 private:
  uint64_t Count(const std::string& key, uint64_t absent = 1) const {
    const auto found = given_.numbers.find(key);
    if (found == given_.numbers.end()) return absent;
    return static_cast<uint64_t>(
        evaluator_.WholeWithin(found->second, 1, std::numeric_limits<int32_t>::max()));
  }

  double Real(const std::string& key, double absent) const {
    const auto found = given_.numbers.find(key);
    return found == given_.numbers.end() ? absent : evaluator_.Evaluate(found->second).value;
  }

  Expression Required(const std::string& key) const {
    return evaluator_.Choose(given_.operands.at(key)).expression;
  }

  std::optional<Expression> Optional(const std::string& key) const {
    const auto found = given_.operands.find(key);
    const auto chosen = found == given_.operands.end() ? std::nullopt : evaluator_.TryToChoose(found->second);
    return chosen ? std::optional(chosen->expression) : std::nullopt;
  }

  Expression Output(const std::string& key, Expression element) const {
    CheckIsOutput(plan_.Find(element.ElementOf()), given_.operands.at(key).line, evaluator_);
    return element;
  }

  const spec::Layer& given_;
  const Evaluator& evaluator_;
  const Plan& plan_;
};

}  // namespace

void AddReference(const spec::File& file, const Evaluator& evaluator, Plan& plan) {
  if (const auto* gemm = std::get_if<spec::Gemm>(&file.reference)) {
    plan.gemm = GemmPlanner(file, evaluator, plan).Run(*gemm);
  } else if (const auto* layer = std::get_if<spec::Layer>(&file.reference)) {
    const LayerPlanner planner(*layer, evaluator, plan);
    plan.layer = layer->kind == spec::Layer::kAttention ? Layer(planner.MakeAttention())
                                                        : Layer(planner.MakeExperts());
  }
}

}  // namespace wavegate::launch
