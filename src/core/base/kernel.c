#include "core/base/kernel.h"

LofIsa lof_best_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
        !__builtin_cpu_supports("bmi"))
        return LOF_ISA_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni");
    return avx512 ? LOF_ISA_AVX512 : LOF_ISA_AVX2;
#else
    return LOF_ISA_BASELINE;
#endif
}

const LofKernel *lof_choose_kernel(LofIsa at_most)
{
    static const LofKernel *const kernels[] = {
        [LOF_ISA_BASELINE] = &lof_kernel_baseline,
#ifdef __x86_64__
        [LOF_ISA_AVX2] = &lof_kernel_avx2,
        [LOF_ISA_AVX512] = &lof_kernel_avx512,
#endif
    };
    LofIsa best = lof_best_isa();
    return kernels[at_most == LOF_ISA_AUTO || at_most > best ? best : at_most];
}
