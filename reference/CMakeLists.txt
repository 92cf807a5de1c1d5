find_package(Eigen3 REQUIRED NO_MODULE)
clvet_add_component(reference LIBRARIES Eigen3::Eigen)
