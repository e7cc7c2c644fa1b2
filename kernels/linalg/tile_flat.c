/* The flat product: a work item keeps a whole tile in its registers, as SIMD vectors on a CPU. */

enum { HP_TILE_VECTORS = HP_TILE_COLUMNS / HP_LANES };

typedef struct {
    hp_vector at[HP_TILE_ROWS][HP_TILE_VECTORS];
} hp_sums;

HP_FUNCTION void hp_multiply_panels(const hp_tile *tile, hp_long depth, hp_sums *sums) {
    const hp_vector zero = hp_zeros();
    HP_UNROLL
    for (int i = 0; i < HP_TILE_ROWS; i++) {
        HP_UNROLL
        for (int v = 0; v < HP_TILE_VECTORS; v++)
            sums->at[i][v] = zero;
    }
    HP_GLOBAL const element *a = tile->a;
    HP_GLOBAL const hp_vector *b = (HP_GLOBAL const hp_vector *)tile->b;
    for (hp_long k = 0; k < depth; k++, a += HP_TILE_ROWS, b += HP_TILE_VECTORS) {
        HP_UNROLL
        for (int i = 0; i < HP_TILE_ROWS; i++) {
            HP_UNROLL
            for (int v = 0; v < HP_TILE_VECTORS; v++)
                sums->at[i][v] += a[i] * b[v];
        }
    }
}

HP_FUNCTION void hp_update_whole_tile(const hp_matrix *c, const hp_sums *sums,
                                      const hp_weight_bytes *weights) {
    const element alpha = hp_from_bytes(weights->alpha), beta = hp_from_bytes(weights->beta);
    HP_UNROLL
    for (int i = 0; i < HP_TILE_ROWS; i++) {
        HP_GLOBAL hp_vector *const row = (HP_GLOBAL hp_vector *)hp_place(c, i, 0);
        HP_UNROLL
        for (int v = 0; v < HP_TILE_VECTORS; v++)
            row[v] = beta != 0 ? alpha * sums->at[i][v] + beta * row[v] : alpha * sums->at[i][v];
    }
}

/* It indexes a copy at run time, so that the sums themselves can stay in registers. */
HP_FUNCTION void hp_update_any_tile(const hp_matrix *c, const hp_sums *sums,
                                    const hp_weight_bytes *weights) {
    union {
        hp_vector vectors[HP_TILE_ROWS][HP_TILE_VECTORS];
        element at[HP_TILE_ROWS][HP_TILE_COLUMNS];
    } copy;
    HP_UNROLL
    for (int i = 0; i < HP_TILE_ROWS; i++) {
        HP_UNROLL
        for (int v = 0; v < HP_TILE_VECTORS; v++)
            copy.vectors[i][v] = sums->at[i][v];
    }
    for (int i = 0; i < c->rows; i++)
        for (int j = 0; j < c->columns; j++)
            hp_update(c, i, j, copy.at[i][j], weights);
}

HP_KERNEL(hp_multiply_tiles, hp_tile_arguments) {
    const hp_tile tile = hp_open_tile(item, arguments, HP_BUFFER(const element, 0),
                                      HP_BUFFER(const element, 1), HP_BUFFER(char, 2));
    hp_sums sums;
    hp_multiply_panels(&tile, arguments->depth, &sums);
    if (tile.c.type == HP_AS_ELEMENT && tile.c.column_step == (hp_long)sizeof(element) &&
        tile.c.rows == HP_TILE_ROWS && tile.c.columns == HP_TILE_COLUMNS)
        hp_update_whole_tile(&tile.c, &sums, &arguments->weights);
    else
        hp_update_any_tile(&tile.c, &sums, &arguments->weights);
}
