/* Lowers <<< and what reads a statistic. */
#include "compiler/lower/lowering.h"

static const struct operand no_detail = {0};

static void keep_extreme(struct lowering *lowering, struct operand ref, size_t offset,
                         enum operation keeps_old, struct operand value) {
    struct block *done = new_block(lowering);
    jump_if(lowering, keeps_old, load(lowering, ref, offset), value, done);
    store(lowering, ref, offset, value);
    continue_at(lowering, done);
}

static struct operand linear_bucket(struct lowering *lowering, const struct histogram *histogram,
                                    struct operand value) {
    struct block *done = new_block(lowering);
    unsigned bucket = new_register(lowering);
    int64_t last = histogram->bucket_count - 1;
    move(lowering, bucket, constant(0));
    jump_if(lowering, LESS, value, constant(histogram->low), done);
    struct operand steps =
        compute(lowering, DIVIDE_UNSIGNED, compute(lowering, SUBTRACT, value, constant(histogram->low)),
                constant(histogram->step));
    move(lowering, bucket, constant(last));
    jump_if(lowering, ABOVE_EQUAL, steps, constant(last - 1), done);
    move(lowering, bucket, add(lowering, steps, 1));
    continue_at(lowering, done);
    return in_register(bucket);
}

static void add_to_sum(struct lowering *lowering, struct operand ref, struct operand value) {
    struct block *falls = new_block(lowering);
    struct block *wraps = new_block(lowering);
    struct block *done = new_block(lowering);
    struct operand before = load(lowering, ref, offsetof(struct statistic, sum));
    struct operand after = compute(lowering, ADD, before, value);
    store(lowering, ref, offsetof(struct statistic, sum), after);
    jump_if(lowering, LESS, after, before, falls);
    branch(lowering, GREATER_EQUAL, value, constant(0), done, wraps);
    continue_at(lowering, falls);
    branch(lowering, LESS, value, constant(0), done, wraps);
    continue_at(lowering, wraps);
    increase(lowering, ref, offsetof(struct statistic, carries),
             compute(lowering, OR, compute(lowering, SHIFT_RIGHT, value, constant(63)), constant(1)));
    continue_at(lowering, done);
}

static void add_to_sketch(struct lowering *lowering, const struct node *lvalue, struct operand ref,
                          struct operand value) {
    const struct variable *global = variable_of(lvalue);
    word layout = storage_of(lowering, global)->sketch;
    if (!layout)
        return;
    if (deltas_for(lowering, lvalue))
        layout = (uint32_t)layout | SKETCH_IS_DELTA;
    lowering->hit_bytes += sizeof(struct sketch_page);
    raise_if(lowering, EQUAL, ASK(lowering, sketch_add, ref, constant((int64_t)layout), value),
             constant(false), lvalue->location, memory_message(lowering->plan, global), no_detail);
}

struct operand percentile_of(struct lowering *lowering, const struct variable *global, struct operand ref,
                             unsigned percentile) {
    return ASK(lowering, sketch_percentile, ref, constant((int64_t)storage_of(lowering, global)->sketch),
               constant(global->percentiles.items[percentile].share));
}

void add_to_statistic(struct lowering *lowering, const struct node *lvalue, struct operand ref,
                      struct operand value) {
    const struct variable *global = variable_of(lvalue);
    add_to_sketch(lowering, lvalue, ref, value);
    struct block *later = new_block(lowering);
    struct block *done = new_block(lowering);
    struct operand count = load(lowering, ref, offsetof(struct statistic, count));
    store(lowering, ref, offsetof(struct statistic, count), add(lowering, count, 1));
    if (global->needs_sum)
        add_to_sum(lowering, ref, value);
    if (global->needs_extremes) {
        jump_if(lowering, NOT_EQUAL, count, constant(0), later);
        store(lowering, ref, offsetof(struct statistic, min), value);
        store(lowering, ref, offsetof(struct statistic, max), value);
        jump(lowering, done);
        continue_at(lowering, later);
        keep_extreme(lowering, ref, offsetof(struct statistic, min), LESS_EQUAL, value);
        keep_extreme(lowering, ref, offsetof(struct statistic, max), GREATER_EQUAL, value);
        continue_at(lowering, done);
    }
    if (global->needs_variance)
        RUN(lowering, squares_add, add(lowering, ref, sizeof(struct statistic)), value);
    for (unsigned i = 0; i < global->histograms.count; i++) {
        const struct histogram *histogram = &global->histograms.items[i];
        struct operand bucket = histogram->is_linear ? linear_bucket(lowering, histogram, value)
                                                     : ASK(lowering, log_bucket, value);
        increase(lowering, word_at(lowering, ref, bucket), buckets_offset(global, i), constant(1));
    }
}

struct operand lower_extractor(struct lowering *lowering, const struct node *call) {
    enum builtin extractor = call->meaning->builtin;
    const struct variable *global = variable_of(call->list.items[0]);
    struct operand ref = find_value(lowering, call->list.items[0]);
    struct operand count = load(lowering, ref, offsetof(struct statistic, count));
    if (extractor == BUILTIN_COUNT)
        return count;
    if (extractor != BUILTIN_SUM)
        raise_if(lowering, EQUAL, count, constant(0), call->location, "empty aggregate", no_detail);
    switch (extractor) {
    case BUILTIN_SUM:
        raise_if(lowering, NOT_EQUAL, load(lowering, ref, offsetof(struct statistic, carries)), constant(0),
                 call->location, "the sum does not fit in 64 bits", no_detail);
        return load(lowering, ref, offsetof(struct statistic, sum));
    case BUILTIN_WRAPPED_SUM:
        return load(lowering, ref, offsetof(struct statistic, sum));
    case BUILTIN_CARRIES:
        return load(lowering, ref, offsetof(struct statistic, carries));
    case BUILTIN_MIN:
        return load(lowering, ref, offsetof(struct statistic, min));
    case BUILTIN_MAX:
        return load(lowering, ref, offsetof(struct statistic, max));
    case BUILTIN_AVG:
        return ASK(lowering, statistic_average, ref);
    case BUILTIN_VARIANCE: {
        struct operand variance = ASK(lowering, statistic_variance, ref);
        raise_if(lowering, LESS, variance, constant(0), call->location,
                 "the variance does not fit in 64 bits", no_detail);
        return variance;
    }
    case BUILTIN_PERCENTILE:
        return percentile_of(lowering, global, ref, call->meaning->percentile);
    case BUILTIN_SKETCH_PAGES:
        return load_u32(lowering, ref,
                        (uint32_t)storage_of(lowering, global)->sketch + offsetof(struct sketch, newest));
    default:
        return add(lowering, ref, buckets_offset(global, call->meaning->histogram));
    }
}

const struct histogram *histogram_of(const struct node *call) {
    return &variable_of(call->list.items[0])->histograms.items[call->meaning->histogram];
}

struct operand lower_bucket(struct lowering *lowering, const struct node *element) {
    struct operand index = copy(lowering, lower_value(lowering, element->list.items[0]));
    struct operand buckets = lower_extractor(lowering, element->left);
    raise_if(lowering, ABOVE_EQUAL, index, constant(histogram_of(element->left)->bucket_count),
             element->location, "histogram index out of range", no_detail);
    return load(lowering, word_at(lowering, buckets, index), 0);
}
