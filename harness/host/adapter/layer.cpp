// The library that OPENCL_LAYERS names. The ICD loader accepts a layer only as a shared library, so this one forwards
// to the worker, which sets both pointers before the loader starts.
#include <cstddef>

#pragma GCC visibility push(default)
extern "C" {

int (*clvet_get_layer_info)(unsigned, std::size_t, void*, std::size_t*);
int (*clvet_init_layer)(unsigned, const void*, unsigned*, void*);

int clGetLayerInfo(unsigned name, std::size_t size, void* value, std::size_t* returned_size) {
    return clvet_get_layer_info(name, size, value, returned_size);
}

int clInitLayer(unsigned entry_count, const void* target, unsigned* returned_count, void* returned_table) {
    return clvet_init_layer(entry_count, target, returned_count, returned_table);
}
}
#pragma GCC visibility pop
