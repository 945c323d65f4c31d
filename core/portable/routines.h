// Every routine. See routine.h for what one is.
#pragma once

#include "core/portable/cholesky.h"
#include "core/portable/follow_rows.h"
#include "core/portable/kth_smallest.h"

#define UNSEEN_ROUTINES(X) X(kth_smallest) X(follow_rows) X(follow_rows_back) X(cholesky)
