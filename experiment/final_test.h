// The test that ends a run: accuracy, and detection of each OOD set by the method's score.
#pragma once

#include "experiment/run_data.h"

namespace unseen {

// The keys that it adds to result.json.
Json final_test(const Configuration& configuration, const Network& network, const RunData& data,
                const Path& folder);

// A finished run's result.json, as a table.
std::string summary_of(const Json& result);

}  // namespace unseen
