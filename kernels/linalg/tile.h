/* A tile of a product of packed operands: HP_TILE_ROWS by HP_TILE_COLUMNS elements of c. */

typedef struct {
    hp_matrix c; /* from the tile's corner on; its sizes are the tile's, cut at the edges */
    HP_GLOBAL const element *a, *b;
} hp_tile;

/* Tiles are numbered row by row within bands of HP_BAND columns of tiles. Those that run at about
 * the same time then share few panels, which stay in the L2 cache. */
HP_FUNCTION hp_tile hp_open_tile(hp_long number, const hp_tile_arguments *arguments,
                                 HP_GLOBAL const element *a, HP_GLOBAL const element *b,
                                 HP_GLOBAL char *c) {
    const hp_long rows = hp_pieces(arguments->c.rows, HP_TILE_ROWS);
    const hp_long columns = hp_pieces(arguments->c.columns, HP_TILE_COLUMNS);
    hp_long item = number, band = hp_take(&item, rows * columns);
    hp_long row = hp_take(&band, rows * HP_BAND);
    const hp_long column =
        band * HP_BAND + hp_take(&row, hp_least(HP_BAND, columns - band * HP_BAND));
    hp_tile tile;
    tile.a = a + (item * rows + row) * arguments->depth * HP_TILE_ROWS;
    tile.b = b + (item * columns + column) * arguments->depth * HP_TILE_COLUMNS;
    tile.c = hp_open_result(c, &arguments->c, &arguments->stack, item);
    tile.c.data = hp_place(&tile.c, row * HP_TILE_ROWS, column * HP_TILE_COLUMNS);
    tile.c.rows = hp_least(HP_TILE_ROWS, tile.c.rows - row * HP_TILE_ROWS);
    tile.c.columns = hp_least(HP_TILE_COLUMNS, tile.c.columns - column * HP_TILE_COLUMNS);
    return tile;
}
