clvet_add_component(run USES executor report LIBRARIES rapidcheck)
clvet_extend_tests(run PROGRAMS clvet faulty_icd)
