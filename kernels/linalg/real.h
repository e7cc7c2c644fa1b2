/* What arithmetic.h asks of a device's program. The host defines HP_PART. */

typedef HP_PART real;

#define HP_ABS fabs
#define HP_SQRT sqrt
/* So that a complex number is moved in one instruction. */
#define HP_PAIR_ALIGNED __attribute__((aligned(2 * sizeof(real))))
