/* Runs the hook's blanking on many inputs in one process, for test_blanking_fuzz.py.
 *
 *     blanker CASES RESULTS
 *
 * A case is a head and a tail, each after four bytes of length. A result is a line of numbers, and then the output.
 */
#include "../../tray_monitor/hook/c/hook.h"

#include <stdio.h>
#include <stdlib.h>

static char *read_part(FILE *cases, size_t *size) {
    unsigned char length[4];
    if (fread(length, 1, sizeof length, cases) != sizeof length) return NULL;
    *size = (size_t)length[1] << 16 | (size_t)length[2] << 8 | length[3];
    char *data = malloc(*size ? *size : 1); /* Exactly its size, so that the sanitizer sees a read past the end. */
    *size = fread(data, 1, *size, cases);
    return data;
}

int main(int count, char **arguments) {
    static char buffer[MAX_BLANKED_BYTES];
    if (count != 3) return 1;
    FILE *cases = fopen(arguments[1], "rb"), *results = fopen(arguments[2], "wb");
    size_t head_size = 0, tail_size = 0;
    for (char *head; (head = read_part(cases, &head_size));) {
        char *tail = read_part(cases, &tail_size);
        Text output = TEXT_IN(buffer);
        Subject subject = blank(&output, (Span){head, head_size}, (Span){tail, tail_size});
        fprintf(results, "%u %u %d\n", (unsigned)output.size, (unsigned)subject.conversation, subject.is_status_line);
        fwrite(output.data, 1, output.size, results);
        free(head);
        free(tail);
    }
    return fclose(cases) || fclose(results);
}
