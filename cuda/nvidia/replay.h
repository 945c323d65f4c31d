// A plan on a card: launched task by task the first time, and as one CUDA graph from then on.
#pragma once

#include "core/plan/plan.h"

namespace unseen::cuda {

class Card;

// The plan outlives the result.
std::unique_ptr<Executable> make_replay(Card& card, const Plan& plan);

}  // namespace unseen::cuda
