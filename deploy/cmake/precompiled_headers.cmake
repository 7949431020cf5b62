# Most of a source's compile time would go on the same few headers, so three sets of them are precompiled.
# clang-tidy runs without these, and so finds a source that does not include what it needs.

# ccache can reuse a precompiled header only if it holds no timestamps.
target_compile_options(wavegate_options INTERFACE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
file(CONFIGURE OUTPUT empty.cc CONTENT "")

function(wavegate_header_set name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FROM;HEADERS")
  add_library(wavegate_headers_${name} OBJECT ${PROJECT_BINARY_DIR}/empty.cc)
  target_link_libraries(wavegate_headers_${name} PRIVATE wavegate_options absl::strings ${arg_FROM})
  target_precompile_headers(wavegate_headers_${name} PRIVATE
    <algorithm> <array> <bitset> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <optional>
    <set> <span> <stop_token> <string> <vector>
    <absl/container/flat_hash_map.h> <absl/container/inlined_vector.h> <absl/status/statusor.h>
    <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h> <absl/strings/str_split.h>
    ${arg_HEADERS})
endfunction()

wavegate_header_set(plain)
wavegate_header_set(reports FROM wavegate_proto HEADERS <wavegate/v1/comparison.pb.h> <wavegate/v1/report.pb.h>)
if(WAVEGATE_SERVICE)
  wavegate_header_set(service FROM wavegate_proto_bot HEADERS <wavegate/v1/github_state.pb.h> <wavegate/v1/service.pb.h>)
endif()

function(wavegate_use_precompiled_headers target folder)
  if(WAVEGATE_SERVICE AND folder MATCHES "^(server|common/client|cli/service|workers/lease)")
    set(headers service)
  elseif(folder MATCHES "^analyzers/" AND NOT folder STREQUAL analyzers/verify)
    set(headers plain)
  else()
    set(headers reports)
  endif()
  target_precompile_headers(${target} REUSE_FROM wavegate_headers_${headers})
endfunction()
