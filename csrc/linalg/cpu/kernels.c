/* Finds the tables that setup.py has compiled from typed/. */
#include "linalg/cpu/kernels.h"

#define DECLARE_TABLES(isa)                                                                        \
    extern const hp_product_kernels hp_product_bool_##isa, hp_product_uint8_##isa,                 \
        hp_product_uint16_##isa, hp_product_uint32_##isa, hp_product_uint64_##isa,                 \
        hp_product_float32_##isa, hp_product_float64_##isa;                                        \
    extern const hp_elimination_kernels hp_elimination_float32_##isa, hp_elimination_float64_##isa

#define TABLES_BY_DTYPE(isa)                                                                       \
    {                                                                                              \
        [HP_BOOL] = {&hp_product_bool_##isa, NULL}, [HP_INT8] = {&hp_product_uint8_##isa, NULL},   \
        [HP_INT16] = {&hp_product_uint16_##isa, NULL},                                             \
        [HP_INT32] = {&hp_product_uint32_##isa, NULL},                                             \
        [HP_INT64] = {&hp_product_uint64_##isa, NULL},                                             \
        [HP_UINT8] = {&hp_product_uint8_##isa, NULL},                                              \
        [HP_UINT16] = {&hp_product_uint16_##isa, NULL},                                            \
        [HP_UINT32] = {&hp_product_uint32_##isa, NULL},                                            \
        [HP_UINT64] = {&hp_product_uint64_##isa, NULL},                                            \
        [HP_FLOAT32] = {&hp_product_float32_##isa, &hp_elimination_float32_##isa},                 \
        [HP_FLOAT64] = {&hp_product_float64_##isa, &hp_elimination_float64_##isa},                 \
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
