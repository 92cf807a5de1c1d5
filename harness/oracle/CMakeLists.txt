clvet_add_component(oracle USES contract)
