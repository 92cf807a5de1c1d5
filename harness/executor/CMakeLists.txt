find_package(cereal REQUIRED)
clvet_add_component(executor USES host LIBRARIES cereal::cereal rapidcheck)
