/* link: graphexport_export */
/* The input is what Graphviz wrote for each of two graphs. */
#include "export/dot/svg_stack.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *document = rest_as_text((struct input){bytes, size});
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    require(out != NULL);
    svg_stack_write(out,
                    &(struct svg_stack){.documents = (char *[]){document, document}, .count = 2});
    require(fclose(out) == 0);

    static const char start[] = "<svg width=\"";
    require(strncmp(text, start, strlen(start)) == 0);
    require(*(strstr(text, "height=\"") + strlen("height=\"")) != '-');
    free(text);
    free(document);
    return 0;
}
