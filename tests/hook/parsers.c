/* Runs the hook's parsers on many inputs in one process, for test_fuzz.py.
 *
 *     parsers CASES [PROOF]
 *
 * Each case is two bytes of length and then the input: a reply if PROOF is given, and otherwise an endpoint file.
 */
#include "../../tray_monitor/hook/c/hook.h"

#include <stdio.h>
#include <stdlib.h>

static void judge(const char *data, size_t size, const char *proof) {
    Endpoint endpoint;
    if (proof) {
        snprintf(endpoint.proof, sizeof endpoint.proof, "%s", proof);
        Reply reply = parse_reply(data, size, &endpoint);
        static char buffer[MAX_OUTPUT_BYTES];
        Text output = TEXT_IN(buffer);
        add_decision(&output, &reply);
        if (reply.verdict >= REPLY_STORED) printf("(b'%s', ", output.size > 0 ? output.data : "{}");
        else printf("(None, ");
        if (reply.verdict == REPLY_WAIT) printf("%u)\n", reply.wait_s);
        else puts(reply.verdict == REPLY_INCOMPLETE ? "0)" : "None)");
    } else if (parse_endpoint(data, size, &endpoint)) {
        printf("(%u, b'%s', b'%s')\n", (unsigned)endpoint.port, endpoint.token, endpoint.proof);
    } else {
        puts("None");
    }
}

int main(int count, char **arguments) {
    FILE *cases = fopen(arguments[1], "rb");
    unsigned char length[2];
    while (fread(length, 1, sizeof length, cases) == sizeof length) {
        size_t size = (size_t)length[0] << 8 | length[1];
        char *data = malloc(size); /* Exactly its size, so that the sanitizer sees a read past the end. */
        judge(data, fread(data, 1, size, cases), count > 2 ? arguments[2] : NULL);
        free(data);
    }
    return fclose(cases);
}
