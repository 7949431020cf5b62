// A launch file as it was read: checked for form, with its expressions not yet evaluated.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "analyzers/launch/file/npy.h"
#include "analyzers/launch/plan/expression.h"
#include "analyzers/launch/plan/plan.h"
#include "wavegate/v1/options.pb.h"

namespace wavegate::launch::spec {

// A mistake that shows when the file is evaluated. It is thrown within this module, and leaves it as a
// status.
class Error : public std::runtime_error {
 public:
  Error(int line, const std::string& message) : std::runtime_error(message), line_(line) {}
  absl::Status ToStatus(const std::string& file_name) const;

 private:
  int line_;
};

struct Value {
  Expression expression;
  int line = 0;
};

struct Constant {
  std::string name;
  // Without one, it is 1 if the kernel's name matches the pattern, and 0 if not.
  std::optional<Value> value;
  std::string pattern;
};

// A buffer's addresses at even steps.
struct Pointers {
  std::string buffer;
  Value count;
  Value stride;
};

struct Buffer {
  std::string name;
  int line = 0;
  Type type = Type::kU8;
  Role role = Role::kInput;
  std::vector<Value> shape;
  std::vector<Value> view;
  std::vector<uint64_t> order;

  // At most one of these is set. With none, the elements are random in a range that suits their use.
  std::optional<Fill> fill;
  std::vector<Value> range;
  std::optional<Value> value;
  std::optional<NpyFile> file;
  std::optional<Pointers> pointers;

  std::optional<Value> expect;
  std::optional<NpyFile> expect_file;
};

struct Argument {
  int line = 0;
  std::optional<Value> offset;
  // Empty for a pointer.
  std::optional<Type> type;
  // The number, or the bytes to add to the pointer.
  std::optional<Value> value;
  std::string buffer;
};

struct Launch {
  int line = 0;
  std::string kernel;  // A pattern.
  std::vector<Value> grid;
  std::vector<Value> block;
  std::optional<Value> lds;
  std::vector<Argument> arguments;
};

// Such as A[batch, M, K].
struct Operand {
  int line = 0;
  std::string buffer;  // Empty if absent.
  std::vector<std::string> axes;
};

struct Gemm {
  Operand a, b, c, d, bias;
  std::vector<Operand> scales;
  std::optional<Value> alpha;
  std::optional<Value> beta;
  Activation activation = Activation::kNone;
  std::optional<Type> multiply;
  std::optional<Type> accumulate;
};

struct File {
  std::string kernel = "*";
  std::vector<v1::Shape> shapes;
  // Those of M, N, K and batch that the file takes from the shape.
  std::vector<std::string> shape_names;
  std::vector<Constant> constants;
  std::vector<Value> requirements;
  std::vector<Buffer> buffers;
  std::vector<Launch> launches;
  std::optional<Gemm> gemm;
  Tolerance tolerance;
};

// `files` are those that the text may name. Messages call it `name`.
absl::StatusOr<File> Parse(const std::string& text, const std::string& name,
                           std::span<const object::InputFile> files);

}  // namespace wavegate::launch::spec
