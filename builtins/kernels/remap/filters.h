// The weights of the taps along one axis, for a position `t` past the pixel before it.

static void cubic_weights(private float *weights, float t) {
    float u = 1 - t;
    float outer = -0.75f * t * u;
    weights[0] = outer * u;
    weights[1] = mad(mad(1.25f, t, -2.25f), t * t, 1);
    weights[2] = mad(mad(1.25f, u, -2.25f), u * u, 1);
    weights[3] = outer * t;
}

// sinc(t / 4) for t from 0 to 1, by its Taylor series, which is good to 3e-9 there.
static float quarter_sinc(float t) {
    float s = t * t * (M_PI_4_F * M_PI_4_F);
    return mad(mad(mad(mad(1.0f / 362880, s, -1.0f / 5040), s, 1.0f / 120), s, -1.0f / 6), s, 1);
}

// Tap j weighs sin(pi s) sin(pi s / 4) / s^2 with s = t - j. The first factor is the same for all
// taps but for its sign, so normalising removes it. The second follows by the addition theorem
// from its values at the two middle taps. Scaling by t (1 - t) removes the poles at those taps.
static void lanczos_weights(private float *weights, float t) {
    float u = 1 - t;
    float left = quarter_sinc(t), right = quarter_sinc(u);
    weights[3] = left * u;
    weights[4] = right * t;
    float a = weights[3] * t * t, b = weights[4] * u * u;
    float near_left = mad(M_SQRT2_F, a, b), near_right = mad(M_SQRT2_F, b, a);
    weights[0] = -b / ((t + 3) * (t + 3));
    weights[1] = near_right / ((t + 2) * (t + 2));
    weights[2] = -near_left / ((t + 1) * (t + 1));
    weights[5] = -near_right / ((u + 1) * (u + 1));
    weights[6] = near_left / ((u + 2) * (u + 2));
    weights[7] = -a / ((u + 3) * (u + 3));

    float sum = weights[0];
    for (int tap = 1; tap < LANCZOS; tap++) {
        sum += weights[tap];
    }
    float scale = 1 / sum;
    for (int tap = 0; tap < LANCZOS; tap++) {
        weights[tap] *= scale;
    }
}

static void filter_weights(private float *weights, float t) {
    if (TAPS == LANCZOS) {
        lanczos_weights(weights, t);
    } else if (TAPS == CUBIC) {
        cubic_weights(weights, t);
    } else {
        weights[0] = 1 - t;
        weights[1] = t;
    }
}

// Rotates the weights, and gives the one that was first. An index would put them in memory wherever
// the loop over the taps is not unrolled.
static float next_weight(private float *weights) {
    float first = weights[0];
    for (int tap = 1; tap < TAPS; tap++) {
        weights[tap - 1] = weights[tap];
    }
    weights[TAPS - 1] = first;
    return first;
}
