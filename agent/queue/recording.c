#include "queue/recording.h"

atomic_bool recording_flag;
