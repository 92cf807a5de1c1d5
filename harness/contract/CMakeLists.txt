find_package(pegtl REQUIRED)
clvet_add_component(contract USES reference support LIBRARIES taocpp::pegtl rapidcheck)
