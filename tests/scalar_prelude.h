/* The least that generated source needs, over one double. */
#include <math.h>

typedef double lane;
typedef struct {
    double value;
} hp_sum;

#define HP_FUNCTION
#define HP_EQUATIONS
#define HP_LITERAL(number) (number)
#define hp_value(t) ((t).value)
#define hp_phase(a, t) remainder((a) * (t).value, 2 * M_PI)
#define hp_lt(a, b) ((a) < (b))
#define hp_le(a, b) ((a) <= (b))
#define hp_eq(a, b) ((a) == (b))
#define hp_select(m, a, b) ((m) ? (a) : (b))
#define hp_sign(a) (((a) > 0) - ((a) < 0))
#define hp_heaviside(a) (0.5 + 0.5 * hp_sign(a))
#define hp_mod(a, b) fma(-floor((a) / (b)), b, a)
#define hp_sin sin
#define hp_cos cos
#define hp_sincos(a, cosine) (*(cosine) = cos(a), sin(a))
#define hp_tan tan
#define hp_asin asin
#define hp_acos acos
#define hp_atan atan
#define hp_atan2 atan2
#define hp_sinh sinh
#define hp_cosh cosh
#define hp_tanh tanh
#define hp_exp exp
#define hp_log log
#define hp_log10 log10
#define hp_sqrt sqrt
#define hp_cbrt cbrt
#define hp_pow pow
#define hp_abs fabs
#define hp_floor floor
#define hp_min fmin
#define hp_max fmax
