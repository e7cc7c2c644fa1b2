/* Finds the tables that setup.py has compiled from typed/. */
#include "linalg/cpu/kernels.h"

#define DECLARE_FLOAT(type, isa)                                                                   \
    extern const hp_product_kernels hp_product_##type##_##isa;                                     \
    extern const hp_elimination_kernels hp_elimination_##type##_##isa;                             \
    extern const hp_small_kernels hp_small_##type##_##isa

#define DECLARE_TABLES(isa)                                                                        \
    extern const hp_product_kernels hp_product_bool_##isa, hp_product_uint8_##isa,                 \
        hp_product_uint16_##isa, hp_product_uint32_##isa, hp_product_uint64_##isa;                 \
    DECLARE_FLOAT(float32, isa);                                                                   \
    DECLARE_FLOAT(float64, isa);                                                                   \
    DECLARE_FLOAT(complex64, isa);                                                                 \
    DECLARE_FLOAT(complex128, isa)

#define EXACT(type, isa)                                                                           \
    { .product = &hp_product_##type##_##isa }
#define FLOAT(type, isa)                                                                           \
    { &hp_product_##type##_##isa, &hp_elimination_##type##_##isa, &hp_small_##type##_##isa }

#define TABLES_BY_DTYPE(isa)                                                                       \
    {                                                                                              \
        [HP_BOOL] = EXACT(bool, isa), [HP_INT8] = EXACT(uint8, isa),                               \
        [HP_INT16] = EXACT(uint16, isa), [HP_INT32] = EXACT(uint32, isa),                          \
        [HP_INT64] = EXACT(uint64, isa), [HP_UINT8] = EXACT(uint8, isa),                           \
        [HP_UINT16] = EXACT(uint16, isa), [HP_UINT32] = EXACT(uint32, isa),                        \
        [HP_UINT64] = EXACT(uint64, isa), [HP_FLOAT32] = FLOAT(float32, isa),                      \
        [HP_FLOAT64] = FLOAT(float64, isa), [HP_COMPLEX64] = FLOAT(complex64, isa),                \
        [HP_COMPLEX128] = FLOAT(complex128, isa),                                                  \
    }

DECLARE_TABLES(portable);
#if defined(__x86_64__)
DECLARE_TABLES(avx2);
DECLARE_TABLES(avx512);
#endif

hp_kernels hp_kernels_select(hp_dtype dtype, hp_isa isa) {
    static const hp_kernels tables[HP_ISA_COUNT][HP_DTYPE_COUNT] = {
        [HP_ISA_SCALAR] = TABLES_BY_DTYPE(portable),
        [HP_ISA_PORTABLE] = TABLES_BY_DTYPE(portable),
#if defined(__x86_64__)
        [HP_ISA_AVX2] = TABLES_BY_DTYPE(avx2),
        [HP_ISA_AVX512] = TABLES_BY_DTYPE(avx512),
#endif
    };
    return tables[isa][dtype];
}
