#pragma once

#include <span>
#include <string>

#include "cli/command.h"

namespace wavegate::cli {

// Such as "'chek' is not a command; did you mean 'check'?", for the first word that `app` does not know.
// Empty if nothing comes close. `words` are the arguments, without the program's name.
std::string SuggestSpelling(const CLI::App& app, std::span<char* const> words);

}  // namespace wavegate::cli
