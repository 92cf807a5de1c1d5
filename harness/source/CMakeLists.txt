clvet_add_component(source USES contract)
