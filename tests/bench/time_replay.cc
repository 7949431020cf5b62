// Prints the seconds that one checked replay of a kernel from examples/gemm takes, with no set-up or
// validation.
//   time_replay CODE_OBJECT M N K ELEMENT_BYTES TILE widest|avx2
#include <chrono>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>

#include "analyzers/input/object/input.h"
#include "analyzers/input/object/program_builder.h"
#include "analyzers/races/checked_run.h"

namespace wavegate {
namespace {

// Whatever the element type, every value is a normal number of modest size.
std::vector<uint8_t> Operand(size_t bytes) {
  std::vector<uint8_t> values(bytes);
  std::minstd_rand random(bytes);
  for (size_t at = 0; at < bytes; ++at) values[at] = at % 2 == 0 ? random() : (random() & 0x83) | 0x3c;
  return values;
}

int Run(const std::vector<std::string>& words) {
  std::ostringstream bytes;
  bytes << std::ifstream(words[0], std::ios::binary).rdbuf();
  const auto code = object::LoadCodeObject({words[0], bytes.view()});
  if (!code.ok()) {
    std::cerr << code.status() << '\n';
    return 2;
  }
  const auto number = [&](int index) { return std::stoull(words[index]); };
  const uint64_t m = number(1);
  const uint64_t n = number(2);
  const uint64_t k = number(3);
  const std::vector<uint8_t> a = Operand(m * k * number(4));
  const std::vector<uint8_t> b = Operand(n * k * number(4));
  emulator::Memory memory;
  // Three pointers, then N and K as dwords.
  const std::array<uint64_t, 4> arguments = {memory.MapReadOnly("A", a).address,
                                             memory.MapReadOnly("B", b).address,
                                             memory.Allocate("C", m * n * 4).address, k << 32 | n};
  object::ProgramBuilder builder;
  const isa::Program program = builder.Build(*code, code->kernels[0]);
  const emulator::Dispatch dispatch{
      .program = &program,
      .descriptor = code->kernels[0].descriptor,
      .grid = {static_cast<uint32_t>(m / number(5) * (n / number(5))), 1, 1},
      .block = {256, 1, 1},
      .arguments = {reinterpret_cast<const uint8_t*>(arguments.data()), sizeof arguments}};
  races::RunOptions options;
  if (words[6] == "avx2") options.simd = std::min(options.simd, emulator::Simd::kAvx2);

  const auto start = std::chrono::steady_clock::now();
  const races::RunResult result = races::RunChecked(dispatch, memory, options);
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  return result.completed && result.found.findings.empty() ? 0 : 1;
}

}  // namespace
}  // namespace wavegate

int main(int count, char** words) {
  if (count == 8) return wavegate::Run({words + 1, words + count});
  std::cerr << "usage: time_replay CODE_OBJECT M N K ELEMENT_BYTES TILE widest|avx2\n";
  return 2;
}
