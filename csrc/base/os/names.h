/* What each system calls its libraries, programs and places. Lists are the inside of an array. */
#ifndef HP_BASE_OS_NAMES_H
#define HP_BASE_OS_NAMES_H

#ifdef _WIN32

#define HP_OPENCL_LIBRARY "OpenCL.dll"
#define HP_OPENCL_PACKAGE "a GPU's driver brings it"
#define HP_CUDA_LIBRARY "nvcuda.dll"
#define HP_NVRTC_LIBRARIES "nvrtc64_130_0.dll", "nvrtc64_120_0.dll"

/* Only Zig will do. Microsoft's compiler has no vector types, and GCC does not align the stack for
 * AVX. */
#define HP_COMPILERS NULL
#define HP_NO_COMPILER "on Windows that is Zig"
#define HP_COMPILER_ADVICE "pip install \"hpdev[cc]\" brings it, and needs no administrator"
#define HP_OTHER_COMPILER "HPDEV_CC chooses another copy of Zig"
#define HP_ZIG_PROGRAM "zig.exe"
#define HP_ZIG_COMMAND "cc", "-target", "x86_64-windows-gnu", "-DHP_BY_ZIG"
#define HP_C_LIBRARIES "ucrtbase.dll", "ntdll.dll"

#define HP_HOME_VARIABLE "USERPROFILE"
#define HP_TEMPORARY_VARIABLE "TMP"
#define HP_CACHE_PLACES                                                                            \
    {"LOCALAPPDATA", "\\hpdev"}, {                                                                 \
        "USERPROFILE", "\\AppData\\Local\\hpdev"                                                   \
    }
#define HP_SEPARATORS "/\\"

#else

#ifdef __APPLE__
#define HP_OPENCL_LIBRARY "/System/Library/Frameworks/OpenCL.framework/OpenCL"
#else
#define HP_OPENCL_LIBRARY "libOpenCL.so.1"
#endif
#define HP_OPENCL_PACKAGE "Debian, Ubuntu: apt install ocl-icd-libopencl1"
#define HP_CUDA_LIBRARY "libcuda.so.1"
#define HP_NVRTC_LIBRARIES "libnvrtc.so.13", "libnvrtc.so.12"

#define HP_COMPILERS "cc", "gcc", "clang", NULL
#define HP_NO_COMPILER "PATH has no cc, gcc or clang"
#define HP_COMPILER_ADVICE                                                                         \
    "pip install 'hpdev[cc]' brings one, and needs no administrator. Or install the system's "     \
    "(Debian, Ubuntu: apt install gcc; Fedora: dnf install gcc; macOS: xcode-select --install; "   \
    "conda: conda install c-compiler), or set HPDEV_CC to its path"
#define HP_OTHER_COMPILER "HPDEV_CC chooses another compiler (GCC, Clang, or 'zig' from hpdev[cc])"
#define HP_ZIG_PROGRAM "zig"
#define HP_ZIG_COMMAND "cc"
#define HP_C_LIBRARIES "libmvec.so.1", "libm.so.6", "libc.so.6"

#define HP_HOME_VARIABLE "HOME"
#define HP_TEMPORARY_VARIABLE "TMPDIR"
#define HP_CACHE_PLACES                                                                            \
    {"XDG_CACHE_HOME", "/hpdev"}, {                                                                \
        "HOME", "/.cache/hpdev"                                                                    \
    }
#define HP_SEPARATORS "/"

#endif

#endif
