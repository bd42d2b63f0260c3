/* The subscriber's callback, which dispatches to the hooks. */
#ifndef AGENT_SOURCE_CUPTI_CALLBACKS_H
#define AGENT_SOURCE_CUPTI_CALLBACKS_H

#include "source/cupti/library.h"

void callbacks_enable(CUpti_SubscriberHandle subscriber);

void CUPTIAPI callbacks_dispatch(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data);

#endif
