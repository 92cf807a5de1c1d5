clvet_add_component(manifest USES oracle source LIBRARIES rapidcheck)
clvet_extend_tests(manifest LIBRARIES clvet_run PROGRAMS clvet)
# Only this runs for each element.
set_source_files_properties(evaluate.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
