#include "source/nvtx/message.h"

#include "common/utf8.h"
#include "source/nvtx/xla_titles.h"

#include <errno.h>
#include <stdlib.h>
#include <wchar.h>

struct message message_of_wide(const wchar_t *text)
{
    if (!text)
        return (struct message){0};
    size_t length = wcsnlen(text, MAX_NAME_BYTES + 1);
    int host_errno = errno;
    char *converted = malloc(4 * length + 1), *end = converted;
    errno = host_errno;
    if (!converted)
        return (struct message){"(unknown)"};
    for (size_t i = 0; i < length; i++)
        end = utf8_write(end, (uint32_t)text[i]);
    *end = '\0';
    return (struct message){converted, converted};
}

static uint64_t elements_of(const nvtxEventAttributes_t *attributes)
{
    switch (attributes->payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64:
        return attributes->payload.ullValue;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32:
        return attributes->payload.uiValue;
    case NVTX_PAYLOAD_TYPE_INT64:
        return attributes->payload.llValue > 0 ? (uint64_t)attributes->payload.llValue : 0;
    case NVTX_PAYLOAD_TYPE_INT32:
        return attributes->payload.iValue > 0 ? (uint64_t)attributes->payload.iValue : 0;
    default:
        return 0;
    }
}

struct message message_of_attributes(const nvtxEventAttributes_t *attributes)
{
    struct message message = {0};
    if (!attributes)
        return message;
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII)
        message.text = attributes->message.ascii;
    else if (attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED)
        message.text = xla_title_of((const void *)attributes->message.registered);
    else if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE)
        message = message_of_wide(attributes->message.unicode);
    message.elements = elements_of(attributes);
    return message;
}

void message_free(struct message message)
{
    free(message.converted);
}

int message_push(nvtxDomainHandle_t domain, struct message message)
{
    int level = range_push(domain_of(domain), message.text, NODE_SCOPE, message.elements);
    message_free(message);
    return level;
}

nvtxRangeId_t message_start(nvtxDomainHandle_t domain, struct message message)
{
    nvtxRangeId_t id = range_start(domain_of(domain), message.text, message.elements);
    message_free(message);
    return id;
}
