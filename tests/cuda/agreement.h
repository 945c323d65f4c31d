// What a GPU, real or emulated, must agree with the CPU on.
#pragma once

#include "base/options.h"
#include "core/step.h"

namespace unseen::testing {

// Every op case, as one plan on the current device.
void expect_all_op_cases(Precision precision);

// Each of our depthwise kernels in turn, whichever would be the fastest.
void expect_every_depthwise_engine(Precision precision);

// The change that `steps` steps make to weights and running statistics, in fp32 from one state.
void expect_training_as_on_the_cpu(const std::shared_ptr<Device>& device, const std::string& loss,
                                   const std::string& model, int steps,
                                   const Options::Given& settings = {});

}  // namespace unseen::testing
