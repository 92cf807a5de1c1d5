// The primitives that the engine offers to built-in functions. Included by OpenCL C and by C++.
//
// Built-ins are inlined into the kernel before it is instrumented. Their loads, stores and atomic instructions are
// therefore checked like the kernel's own, with the alignment that the IR states, and are reported at the caller's
// line.
//
// A function that a built-in declares and does not define is a native helper (see builtin_abi.hpp). Its name starts
// with
//   __clvet_pure_     if it only computes its result from scalar arguments, or with
//   __clvet_native_   if it takes pointers, accesses memory or reports something.
// A helper takes scalars other than half, images, samplers, and pointers to private variables of the built-in itself.
// Any other pointer is not a host address: pass it as ulong, for read_memory and write_memory.
#pragma once

// Which work-items take part in a collective.
enum {  // NOLINT(performance-enum-size): OpenCL C has no enumeration with a base type.
    CLVET_SCOPE_WORK_GROUP,
    CLVET_SCOPE_SUB_GROUP,
    CLVET_SCOPE_ACTIVE_LANES,  // Those of the sub-group that reach the call.
};

#ifdef __OPENCL_C_VERSION__
// Waits for the work-items of `scope`, has evaluate_collective called once for all of them, and returns this one's
// result.
ulong __clvet_collective(uint scope, uint operation, ulong value, ulong operand) __attribute__((convergent));
#endif
