// c = a * b, with an optional ReLU. A work-group computes one TILE x TILE block of c from tiles in local memory.
kernel void matmul(int M, int N, int K, global const REAL* a, global const REAL* b, global REAL* c) {
    local REAL a_tile[TILE][TILE];
    local REAL b_tile[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1);
    const int n = get_global_id(0), m = get_global_id(1);

    REAL sum = 0;
    for (int first = 0; first < K; first += TILE) {
        a_tile[y][x] = m < M && first + x < K ? a[m * K + first + x] : 0;
        b_tile[y][x] = n < N && first + y < K ? b[(first + y) * N + n] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; ++k) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        barrier(CLK_LOCAL_MEM_FENCE);  // The next turn overwrites the tiles.
    }
    if (m < M && n < N) {
        c[m * N + n] = RELU && sum < 0 ? 0 : sum;
    }
}
