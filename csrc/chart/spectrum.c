#include "chart/spectrum.h"

#include <math.h>

hp_exponent hp_exponent_from_batches(const double *growth, const double *lengths, int batches) {
    double total = 0, time = 0;
    for (int b = 0; b < batches; b++) {
        total += growth[b];
        time += lengths[b];
    }
    const double mean = total / time;
    if (isinf(mean))
        return (hp_exponent){mean, 0};
    double scatter = 0;
    int used = 0;
    for (int b = 0; b < batches; b++) {
        if (lengths[b] > 0) {
            const double deviation = growth[b] / lengths[b] - mean;
            scatter += lengths[b] / time * deviation * deviation;
            used++;
        }
    }
    return (hp_exponent){mean, used > 1 ? sqrt(scatter / (used - 1)) : NAN};
}

/* By insertion: Gram-Schmidt leaves them nearly in order. */
void hp_spectrum_sort(hp_exponent *spectrum, int count) {
    for (int i = 1; i < count; i++) {
        const hp_exponent moved = spectrum[i];
        int place = i;
        for (; place > 0 && spectrum[place - 1].value < moved.value; place--)
            spectrum[place] = spectrum[place - 1];
        spectrum[place] = moved;
    }
}
