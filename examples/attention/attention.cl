// softmax(scale * query key' + mask) value, with one work-item for each query of each head.
// Several query heads share one head of keys and values. `mask` may be null, and holds -INFINITY for a hidden key.

float compute_score(global const float* query, global const float* key, global const float* mask, int k, float scale) {
    float product = query[0] * key[k * DEPTH];
    for (int d = 1; d < DEPTH; ++d) {
        product += query[d] * key[k * DEPTH + d];
    }
    const float score = product * scale;
    return mask ? score + mask[k] : score;
}

kernel void attention(global const float* query, global const float* key, global const float* value,
                      global const float* mask, global float* output, int query_count, int key_count,
                      int heads_per_key, float scale) {
    const int position = get_global_id(0);
    const int head = get_global_id(1);
    if (position >= query_count) {
        return;
    }
    const int row = (head * query_count + position) * DEPTH;
    const int first_key = head / heads_per_key * key_count * DEPTH;
    global const float* mask_row = mask ? mask + position * key_count : mask;

    float maximum = -INFINITY;
    for (int k = 0; k < key_count; ++k) {
        maximum = fmax(maximum, compute_score(query + row, key + first_key, mask_row, k, scale));
    }
    float total = 0;
    float sums[DEPTH] = {0};
    for (int k = 0; k < key_count; ++k) {
        const float weight = exp(compute_score(query + row, key + first_key, mask_row, k, scale) - maximum);
        for (int d = 0; d < DEPTH; ++d) {
            sums[d] += weight * value[first_key + k * DEPTH + d];
        }
        total += weight;
    }
    for (int d = 0; d < DEPTH; ++d) {
        output[row + d] = sums[d] / total;
    }
}
