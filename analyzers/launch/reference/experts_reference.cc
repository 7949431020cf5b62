#include <algorithm>
#include <cmath>
#include <map>

#include "analyzers/launch/reference/layer_arithmetic.h"
#include "analyzers/launch/reference/layer_reference.h"
#include "analyzers/launch/reference/operands.h"

namespace wavegate::launch {
namespace {

using namespace coordinate;  // NOLINT(google-build-using-namespace)

// Evaluating the operands of one route costs about as much as this many multiply-adds.
constexpr double kWorkOfRoute = 1 << 14;
// GELU's exact and tanh forms differ by up to this much, and a kernel may use either.
constexpr double kGeluSlack = 0x1p-11;

// One of a token's choices.
struct Route {
  uint64_t token;
  uint64_t choice;
};

// The work is laid out with a column for each of an expert's routes, so that a weight is read once.
class Reference {
 public:
  Reference(const Experts& layer, const Plan& plan, const Contents& contents)
      : layer_(layer),
        operands_(plan, contents, layer.constants),
        output_type_(plan.Find(layer.out.ElementOf()).type) {}

  void Run(Expectations& expected) {
    CheckWork(static_cast<double>(layer_.tokens) * static_cast<double>(layer_.choices) *
              ((4 * static_cast<double>(layer_.model) * static_cast<double>(layer_.hidden)) + kWorkOfRoute));
    std::map<uint64_t, std::vector<Route>> routes;
    for (uint64_t token = 0; token < layer_.tokens; ++token) {
      for (uint64_t choice = 0; choice < layer_.choices; ++choice) {
        Follow({token, choice});
        routes[operands_.Count(layer_.expert)].push_back({token, choice});
      }
    }
    for (const auto& [expert, its_routes] : routes) {
      operands_.Set(kExpert, expert);
      RunExpert(its_routes);
    }
    operands_.SetRange(kColumn, 0, layer_.model);
    for (uint64_t token = 0; token < layer_.tokens; ++token) {
      operands_.Set(kToken, token);
      operands_.Expect(layer_.out, sums_.Row(token), Slacks(token), expected);
    }
  }

 private:
  void Follow(const Route& route) {
    operands_.Set(kToken, route.token);
    operands_.Set(kChoice, route.choice);
  }

  // Returns the hidden vectors, and sets the squares of their errors.
  Matrix Hidden(std::span<const Route> routes, Matrix& errors) {
    operands_.SetRange(kColumn, 0, layer_.hidden);
    const std::vector<double> scales =
        layer_.hidden_scale ? operands_.Values(*layer_.hidden_scale) : std::vector<double>(layer_.hidden, 1);
    operands_.SetRange(kColumn, 0, layer_.model);
    Matrix inputs(layer_.model, routes.size());
    for (size_t i = 0; i < routes.size(); ++i) {
      Follow(routes[i]);
      inputs.SetColumn(i, operands_.Values(layer_.x));
    }
    Matrix hidden(layer_.hidden, routes.size());
    std::vector<double> largest(routes.size());
    for (uint64_t row = 0; row < layer_.hidden; ++row) {
      operands_.Set(kRow, row);
      const std::vector<double> gate = Product(operands_.Values(layer_.gate), inputs);
      const std::vector<double> up =
          layer_.up ? Product(operands_.Values(*layer_.up), inputs) : std::vector<double>(routes.size(), 1);
      for (size_t i = 0; i < routes.size(); ++i) {
        const double factor = up[i] * scales[row];
        hidden.Row(row)[i] = Activate(layer_.activation, gate[i]) * factor;
        errors.Row(row)[i] = layer_.activation == Activation::kGelu ? kGeluSlack * std::abs(factor) : 0;
        largest[i] = std::max(largest[i], std::abs(hidden.Row(row)[i]));
      }
    }
    const Rounding rounding(layer_.intermediate, Scaling::kToHighest);
    for (uint64_t row = 0; row < layer_.hidden; ++row) {
      for (size_t i = 0; i < routes.size(); ++i)
        errors.Row(row)[i] += rounding.Error(hidden.Row(row)[i], largest[i]);
    }
    errors = errors.Squared();
    return hidden;
  }

  void RunExpert(std::span<const Route> routes) {
    Matrix hidden_errors(layer_.hidden, routes.size());
    const Matrix hidden = Hidden(routes, hidden_errors);
    std::vector<double> weights;
    for (const Route& route : routes) {
      Follow(route);
      weights.push_back(operands_.Value(layer_.weight));
    }
    // Rounding a partial sum errs in proportion to it, and its terms may cancel in the whole sum.
    const double partial = RelativeError(output_type_);
    const double partials = layer_.partial_sums > 1 ? static_cast<double>(layer_.partial_sums) : 0;
    for (size_t i = 0; i < hidden.elements.size(); ++i)
      hidden_errors.elements[i] += partials * partial * partial * hidden.elements[i] * hidden.elements[i];

    operands_.SetRange(kColumn, 0, layer_.hidden);
    for (uint64_t row = 0; row < layer_.model; ++row) {
      operands_.Set(kRow, row);
      std::vector<double> down = operands_.Values(layer_.down);
      const std::vector<double> results = Product(down, hidden);
      for (double& element : down) element *= element;
      const std::vector<double> errors = Product(down, hidden_errors);
      for (size_t i = 0; i < routes.size(); ++i) {
        sums_.Row(routes[i].token)[row] += weights[i] * results[i];
        squared_errors_.Row(routes[i].token)[row] += weights[i] * weights[i] * errors[i];
      }
    }
  }

  std::vector<double> Slacks(uint64_t token) const {
    std::vector<double> slacks(layer_.model);
    // Truncation errs one way only, and so shrinks the whole result.
    const double shrinkage = RelativeError(layer_.partial_sums > 1 ? output_type_ : Type::kF32);
    for (size_t i = 0; i < slacks.size(); ++i)
      slacks[i] = RandomWalk(squared_errors_.Row(token)[i]) + (shrinkage * std::abs(sums_.Row(token)[i]));
    return slacks;
  }

  const Experts& layer_;
  Operands operands_;
  Type output_type_;
  Matrix sums_{layer_.tokens, layer_.model};
  Matrix squared_errors_{layer_.tokens, layer_.model};
};

}  // namespace

absl::Status AddReference(const Experts& layer, const Plan& plan, const Contents& contents,
                          Expectations& expected) try {
  Reference(layer, plan, contents).Run(expected);
  return absl::OkStatus();
} catch (const Refusal& refusal) {
  return refusal.status;
}

}  // namespace wavegate::launch
