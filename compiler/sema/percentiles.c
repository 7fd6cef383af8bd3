/* Binds the percentage of @percentile, and notes which percentiles a script asks of each statistic. */
#include "compiler/abi/sketch.h"
#include "compiler/sema/sema.h"

#include <ctype.h>
#include <inttypes.h>

/* Returns the share that a text such as "99.9" stands for, or -1. */
static int64_t parse_share(const char *text) {
    int64_t share = 0;
    if (!isdigit((unsigned char)*text))
        return -1;
    while (isdigit((unsigned char)*text) && share <= SHARE_OF_ALL)
        share = 10 * share + (int64_t)(*text++ - '0') * SHARE_OF_ONE_PERCENT;
    if (*text == '.' && isdigit((unsigned char)text[1]))
        for (int64_t unit = SHARE_OF_ONE_PERCENT / 10; isdigit((unsigned char)*++text) && unit; unit /= 10)
            share += (*text - '0') * unit;
    return *text || share > SHARE_OF_ALL ? -1 : share;
}

unsigned bind_percentage(struct sema *sema, struct variable *statistic, const struct node *percentage) {
    int64_t share = percentage->kind == NODE_STRING ? parse_share(percentage->text)
                    : percentage->kind == NODE_NUMBER
                        ? parse_share(arena_printf(sema->arena, "%" PRId64, percentage->number))
                        : -1;
    if (share < 0)
        sema_fail(sema, percentage->location, "write @percentile(NAME, 99) or @percentile(NAME, 99.9)",
                  "@percentile needs a literal from 0 to 100 here, with at most %d decimals", SHARE_DECIMALS);
    for (unsigned i = 0; i < statistic->percentiles.count; i++)
        if (statistic->percentiles.items[i].share == share)
            return i;
    vector_push(sema->arena, &statistic->percentiles, (struct asked_percentile){.share = share});
    return (unsigned)statistic->percentiles.count - 1;
}
