// Attributes that GCC and Clang share, and small macros that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MUST_USE __attribute__((warn_unused_result))
#define UNUSED __attribute__((unused))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

// States an invariant that the static analyser cannot derive. UBSan checks it.
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())

#if defined(__SANITIZE_ADDRESS__)
#define HAS_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#define HAS_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#else
#define HAS_ADDRESS_SANITIZER 0
#endif

// Under MinGW, GCC's plain `printf` means Microsoft's dialect, which the build does not use.
#ifdef __clang__
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// -1, 0 or 1, for comparison functions. Subtraction would overflow.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

// Weights come from files, so a sum stops at the largest value instead of wrapping to a small one.
static inline uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}
