#include "common/rank.h"

#include <stdlib.h>
#include <string.h>

/* torchrun's RANK comes first, as it is the one that counts when torchrun runs under Slurm or MPI.
 */
const char *rank_from_environment(void)
{
    static const char *const names[] = {"RANK",     "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                        "PMI_RANK", "MV2_COMM_WORLD_RANK",  "SLURM_PROCID"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i]);
        size_t digits = rank ? strspn(rank, "0123456789") : 0;
        if (digits && digits <= RANK_MAX_DIGITS && !rank[digits])
            return rank;
    }
    return NULL;
}
