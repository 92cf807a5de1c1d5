// Kernels that measure properties of a device. They use no 64-bit type, which the embedded profile may lack.

// Each result is exactly representable. The operands come from memory, so that no compiler folds them.
__kernel void test_exactness(__global const float4* x, __global float4* y) {
    y[0] = mad(x[0], x[1], x[2]);
    y[1] = (float4)(dot(x[0], x[1]), dot(x[0].xy, x[1].xy), 0, 0);
    y[2] = x[2] / x[3];
}

__kernel void get_address(__global const char* buffer, __global uint2* address) {
    *address = (uint2)((uint)(size_t)buffer, (uint)((size_t)buffer >> 16 >> 16));
}

// Competes for compute units and memory. An uneven number of scattered accesses perturbs other kernels' timing.
__kernel void generate_load(__global volatile uint* scratch) {
    const uint item = get_global_id(0);
    const uint index = item * 40503 % get_global_size(0);
    for (uint step = 0; step < item % 32; ++step) {
        scratch[index] = scratch[index] * 1664525 + step;
    }
}
