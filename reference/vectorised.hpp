#pragma once

namespace clvet {

#ifdef __x86_64__
/// Fused multiply-adds stay disabled, so results do not depend on the processor.
template <class Function>
[[gnu::target("avx2"), gnu::flatten]] decltype(auto) call_with_avx2(const Function& function) {
    return function();
}
#endif

/// Calls a function with a hot loop. Baseline x86-64 cannot vectorise comparisons of 64-bit integers, or selections.
template <class Function>
decltype(auto) call_vectorised(const Function& function) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2")) {
        return call_with_avx2(function);
    }
#endif
    return function();
}

}  // namespace clvet
