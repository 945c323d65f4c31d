// Runs a kernel's blocks on the host, with a fibre for each thread.
#pragma once

#include "tests/cuda/stand_in.h"

namespace unseen::testing {

// A thread runs until it must wait, so with no barrier between them the first thread is done before
// the second starts. Running both ways round therefore shows up a missing one. Fails if only some
// of a block's threads reach a barrier.
void run_blocks(stand_in::Entry* kernel, void* const* arguments, unsigned blocks, unsigned threads,
                bool backwards);

}  // namespace unseen::testing
