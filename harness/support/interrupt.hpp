#pragma once

namespace clvet {

/// From now on SIGINT, SIGTERM and SIGHUP only make `is_interrupted` true, so that a run can stop and report.
void install_interrupt_handlers();

/// Makes writes to a closed standard output or error fail, rather than terminate the process with SIGPIPE or reach a
/// file or socket that has reused the descriptor.
void protect_standard_streams();

bool is_interrupted();

}  // namespace clvet
