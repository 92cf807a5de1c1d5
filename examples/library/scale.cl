// y = alpha * x, two elements to a work-item.
kernel void scale(int n, float alpha, global const float* x, global float* y) {
    const int i = 2 * get_global_id(0);
    y[i] = alpha * x[i];
    if (i + 1 < n) {
        y[i + 1] = alpha * x[i + 1];
    }
}
