# The headers that a contract and its test need. Only these are installed, and properties/ sees no others.
file(GLOB clvet_public_headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" reference/*.hpp)
list(REMOVE_ITEM clvet_public_headers reference/eigen.hpp reference/vectorised.hpp)
list(APPEND clvet_public_headers
    harness/contract/case.hpp
    harness/contract/case_line.hpp
    harness/contract/case_result.hpp
    harness/contract/contract.hpp
    harness/contract/draw.hpp
    harness/contract/evaluation.hpp
    harness/contract/family.hpp
    harness/contract/host_contract.hpp
    harness/contract/host_engine.hpp
    harness/contract/launch.hpp
    harness/contract/layout.hpp
    harness/contract/operator.hpp
    harness/contract/pipeline.hpp
    harness/contract/problem.hpp
    harness/contract/source.hpp
    harness/report/report.hpp
    harness/report/terminal.hpp
    harness/run/check.hpp
    harness/run/gtest.hpp
    harness/run/plan_settings.hpp
    harness/source/files.hpp
    harness/support/c_lexer.hpp
    harness/support/error.hpp
    harness/support/files.hpp
    harness/support/regex.hpp
    harness/support/text.hpp)
set(clvet_public_include_directory "${PROJECT_BINARY_DIR}/include/public")
clvet_link_headers("${clvet_public_include_directory}" ${clvet_public_headers})
