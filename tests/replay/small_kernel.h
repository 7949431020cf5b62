// Replays a kernel of a few lines with the race detectors listening.
#pragma once

#include <string>
#include <vector>

#include "analyzers/races/checked_run.h"

namespace wavegate::races {

struct Launch {
  std::string target = "gfx90a";
  uint32_t waves = 2;
  uint32_t workgroups = 1;
  RunOptions options;
  std::string descriptor;
};

struct Replayed {
  RunResult result;
  // "error lds-race ds_write_b32 > ds_read_b32", then any wait that is required.
  std::vector<std::string> findings;
  std::vector<uint32_t> output;
};

// At the start of `body`: s[4:5] is a zeroed buffer of 64 KiB, s6 the workgroup, s7 the wave, v0 the
// work-item, v1 four times that, v2 four times the same lane of the neighbouring wave, and v3 zero. "DRAIN"
// waits for everything, and "BARRIER" is a whole barrier.
Replayed Replay(const std::string& body, const Launch& launch = {});
std::string Findings(const std::string& body, const Launch& launch = {});

std::string Repeated(const std::string& line, int times);
// Runs `body` only where that scalar register has that value.
std::string When(const char* reg, int value, const std::string& body);
// Until the word at that offset of the buffer is not zero, on gfx942 or gfx950.
std::string Poll(int offset);

inline const std::string kLoad = "global_load_dword v4, v1, s[4:5]\n";

}  // namespace wavegate::races
