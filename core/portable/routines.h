// Every routine. See routine.h for what one is.
#pragma once

#include "core/portable/kth_smallest.h"

#define UNSEEN_ROUTINES(X) X(kth_smallest)
