/* link: agent_hoststack */
/* The input is a line of a traceback that Python dumped. The parser is private, and so included. */
#include "hoststack/python_frames.c" // NOLINT(bugprone-suspicious-include)

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    char *line = rest_as_text((struct input){bytes, size});
    char *frame;
    size_t frame_size;
    FILE *frames = open_memstream(&frame, &frame_size);
    require(frames != NULL);
    bool is_frame = write_traceback_line(frames, line);
    fclose(frames);

    /* A frame is its line number and two strings. */
    size_t string_count = 0;
    for (size_t i = sizeof(uint64_t); i < frame_size; i++)
        string_count += frame[i] == '\0';
    require(is_frame ? string_count == 2 : frame_size == 0);
    free(frame);
    free(line);
    return 0;
}
