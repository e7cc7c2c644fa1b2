/* Finds the fields of an item among a wave's inputs, as hp_input_layout describes them. */

#include "kernels/sweep/layout.h"

typedef struct {
    hp_long alike;
    hp_long field, next; /* the place of the item's next field that is its own */
} hp_input_reader;

/* Each item has `fields` of them. */
HP_FUNCTION hp_input_reader hp_open_inputs(hp_input_layout layout, hp_long item, hp_long fields) {
    item += layout.first;
    const hp_long skipped = item == 0 ? 0 : fields + (item - 1) * (fields - layout.left_out);
    const hp_input_reader reader = {item == 0 ? 0 : layout.alike, 0, HP_IN_SHARED + skipped};
    return reader;
}

HP_FUNCTION hp_long hp_next_input(hp_input_reader *reader) {
    const hp_long is_alike = reader->alike & 1, in_first_item = HP_IN_SHARED + reader->field++;
    reader->alike >>= 1;
    return is_alike ? in_first_item : reader->next++;
}
