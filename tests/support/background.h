// The two halves of run_program, for a test that acts in between.
#pragma once

#include <sys/types.h>

#include "tests/support/support.h"

namespace unseen::testing {

// What it prints goes to the files `out` and `err` in the folder `streams`.
pid_t start_program(const std::vector<std::string>& words, const Path& streams);
Outcome wait_for_program(pid_t child, const Path& streams);

}  // namespace unseen::testing
