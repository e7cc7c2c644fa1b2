/* What a DLL needs beside the C library. Zig links kernels without its own start-up code, which
 * it would take many seconds to build: see device/zig.c. */

#ifndef _WIN32
#define HP_EXPORTED
#elif !defined(HP_BY_ZIG)
#error "On Windows, only Zig compiles charts: pip install hpdev[cc], and unset HPDEV_CC"
#else
#define HP_EXPORTED __declspec(dllexport)

/* The entry point, under the names that versions of Zig give it, and the probe of a large frame. */
__asm__(".text\n"
        ".globl DllMainCRTStartup, _DllMainCRTStartup, ___chkstk_ms\n"
        "DllMainCRTStartup: _DllMainCRTStartup: movl $1, %eax; ret\n"
        "___chkstk_ms: jmp __chkstk\n");

/* The compiler merges the sine and cosine of one angle into this call, which Windows lacks. It
 * cannot merge those of a volatile angle. */
#define HP_SINCOS(type, suffix)                                                                    \
    void sincos##suffix(type angle, type *sine, type *cosine) {                                    \
        const volatile type same = angle;                                                          \
        *sine = __builtin_sin##suffix(same);                                                       \
        *cosine = __builtin_cos##suffix(same);                                                     \
    }
HP_SINCOS(double, )
HP_SINCOS(float, f)
#endif
