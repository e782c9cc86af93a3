// Tests made of results: those that a file was saved with, and the present ones, pinned for later.
#pragma once

#include <string>
#include <vector>

#include "engine/tools/test/test.h"

namespace sheaf {

// Compares with the document's saved results (formats/comparison.h). Only the first causes of differences are
// described.
std::vector<TestResult> compare_with_saved(Document& document, const std::string& path);

// Adds an expectation for each result, but for those that are volatile or depend on one that is.
void pin_results(Document& document);

}  // namespace sheaf
