// Kernels and files as a C++ programmer knows them.
#pragma once

#include <string>
#include <string_view>

namespace wavegate {

// Of "void ns::scan<int>(int*)", "ns::scan<int>". Template arguments past `most_bytes` become "...".
std::string FunctionName(const std::string& demangled, size_t most_bytes = std::string::npos);

// The glob may match the symbol, the whole demangled name, or the function's name with or without its
// template arguments and namespaces.
bool MatchesKernel(const std::string& glob, const std::string& name, const std::string& demangled);

bool IsCppSource(std::string_view file);
// Or Triton's.
bool IsCompiledSource(std::string_view file);

// How likely a file is to be the user's own: 0 for the compiler's and HIP's headers, 1 for another installed
// library's, and 2 for the rest.
int Ownership(std::string_view file);

}  // namespace wavegate
