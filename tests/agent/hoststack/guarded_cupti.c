/* A libcupti for a user who may not read the GPU's counters. The player's stand-in supplies its
 * other functions. */
#include <cupti_result.h>

#define ANSWERS(function, result)           \
    CUptiResult function(void *parameters); \
    CUptiResult function(void *parameters)  \
    {                                       \
        (void)parameters;                   \
        return result;                      \
    }

ANSWERS(cuptiRegisterComputeCrcCallback, CUPTI_SUCCESS)
ANSWERS(cuptiPCSamplingEnable, CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
ANSWERS(cuptiPCSamplingDisable, CUPTI_ERROR_NOT_INITIALIZED)
ANSWERS(cuptiPCSamplingGetData, CUPTI_ERROR_NOT_INITIALIZED)
ANSWERS(cuptiPCSamplingGetNumStallReasons, CUPTI_ERROR_NOT_INITIALIZED)
ANSWERS(cuptiPCSamplingGetStallReasons, CUPTI_ERROR_NOT_INITIALIZED)
ANSWERS(cuptiPCSamplingSetConfigurationAttribute, CUPTI_ERROR_NOT_INITIALIZED)
