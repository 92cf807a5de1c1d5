#pragma once

#include <gtest/gtest.h>

#include "harness/report/terminal.hpp"
#include "harness/run/check.hpp"

namespace clvet {

/// Makes a contract a GoogleTest test: `EXPECT_TRUE(clvet::holds(contract))`. A run that tested nothing fails too.
inline ::testing::AssertionResult holds(const std::shared_ptr<const Contract>& contract,
                                        const CheckSettings& settings = {}) {
    const Row row = check_contract(contract, settings);
    return ::testing::AssertionResult(row.status() == Status::pass) << show(row);
}

}  // namespace clvet
