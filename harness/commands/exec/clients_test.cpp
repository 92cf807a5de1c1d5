// Real programs from Debian's packages.
#include "harness/commands/exec/testing/exec_fixture.hpp"

namespace clvet::testing {
namespace {

TEST_F(Exec, RunsPyOpenCL) {
    directory.write("client.py", R"(import sys
import numpy as np
import pyopencl as cl
import pyopencl.array

queue = cl.CommandQueue(cl.create_some_context(interactive=False))
values = np.arange(20000, dtype=np.int32) % 7
array = cl.array.to_device(queue, values)
assert cl.array.sum(array * 2).get() == 2 * values.sum()
assert cl.array.dot(array, array).get() == values.dot(values)
cl.Program(queue.context, open("k.cl").read()).build().shift(queue, (int(sys.argv[1]),), None, cl.array.empty_like(array).data, array.data)
)");
    const std::string command =
        "XDG_CACHE_HOME=$PWD clvet exec --kernels k.cl --json r.json -- /usr/bin/python3 client.py ";
    const ProcessResult correct = run_command(command + "19999");
    EXPECT_EQ(correct.status, 0) << correct.err;
    // This time PyOpenCL loads binaries from its own cache.
    EXPECT_EQ(run_command(command + "20000").status, 1);
    report = load_report(directory.path() / "r.json");
    EXPECT_THAT(list_positions(), ElementsAre("out-of-bounds k.cl:3"));
    EXPECT_GE(report.rows.size(), 4U);
}

TEST_F(Exec, FindsNothingInClblastsTests) {
    // A reduction, a matrix-vector product, a triangular solver, and two matrix products.
    for (const char* routine : {"xdotc", "xhemv", "xtrsv", "xherk", "xhemm"}) {
        const ProcessResult result = run_command(format_text("clvet exec -- clblast_test_{}", routine));
        EXPECT_EQ(result.status, 0) << result.out << result.err;
    }
}

}  // namespace
}  // namespace clvet::testing
