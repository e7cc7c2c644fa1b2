/* The words that a kernel is written in, for the host's C compiler. Each target has such a prelude.
 *
 *   HP_KERNEL(name, arguments_type) { ... }
 *
 * is a flat kernel: it has no barrier, local memory or atomic, and runs on every target. Its body
 * sees `item`, a pointer `arguments`, and HP_BUFFER(type, index). The host has no grouped kernels.
 */

#include "kernels/target/windows.h"

/* These passes take a fifth of GCC's time, and gain nothing but in stiff steps. Before version 12,
 * the pragma would also undo options of the command line. */
#if __GNUC__ >= 12 && !defined(__clang__) && !HP_IS_STIFF
#pragma GCC optimize("no-tree-pre", "no-code-hoisting", "no-tree-pta", "no-tree-bit-ccp")
#pragma GCC optimize("no-gcse", "no-rerun-cse-after-loop", "no-cse-follow-jumps", "no-dse")
#pragma GCC optimize("no-ipa-modref", "no-ipa-icf", "no-ipa-sra", "no-store-merging")
#pragma GCC optimize("no-thread-jumps")
#endif

typedef __INT64_TYPE__ hp_long;
typedef __UINT64_TYPE__ hp_ulong;

#define HP_FUNCTION static inline __attribute__((always_inline, unused))
#define HP_OUT_OF_LINE static __attribute__((noinline, unused))
#define HP_CONSTANT static const __attribute__((unused))
#define HP_GLOBAL
#define HP_RESTRICT restrict
#define HP_UNROLL _Pragma("GCC unroll 16")
#define HP_NO_UNROLL _Pragma("GCC unroll 1")
#define HP_RARELY(condition) __builtin_expect(condition, 0)

#define HP_BUFFER(type, index) ((type *)buffers[index])
#define HP_KERNEL(name, arguments_type)                                                            \
    HP_EXPORTED void name(__attribute__((unused)) hp_long item,                                    \
                          __attribute__((unused)) const arguments_type *arguments,                 \
                          void *const *buffers)
