#include "checks/usage/usage.h"

#include <math.h>

const struct usage usage_nothing = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

double usage_share(const struct usage *usage)
{
    return fmax(usage->transmit_share, usage->receive_share);
}

static double either(double preferred, double other)
{
    return isnan(preferred) ? other : preferred;
}

static double add_known(double a, double b)
{
    return either(a + b, either(a, b));
}

struct usage usage_of_link(const struct snapshot *snapshot, const struct usage *usages,
                           uint32_t port)
{
    uint32_t far_port = port_far_end(&snapshot->ports[port]);
    const struct usage *near = &usages[port];
    const struct usage *far = far_port == NO_INDEX ? &usage_nothing : &usages[far_port];
    return (struct usage){
        .capacity = either(near->capacity, far->capacity),
        .transmit = either(near->transmit, far->receive),
        .receive = either(near->receive, far->transmit),
        .transmit_share = either(near->transmit_share, far->receive_share),
        .receive_share = either(near->receive_share, far->transmit_share),
        .peak_share = either(near->peak_share, far->peak_share),
        .wait_ticks_per_second = fmax(near->wait_ticks_per_second, far->wait_ticks_per_second),
        .congestion = fmax(near->congestion, far->congestion),
        .errors = add_known(near->errors, far->errors),
        /* Both ends count the same fall. */
        .flaps = fmax(near->flaps, far->flaps),
        .down_seconds = fmax(near->down_seconds, far->down_seconds),
        .incomplete = near->incomplete || far->incomplete,
    };
}

bool usage_leads_link(const struct snapshot *snapshot, uint32_t port)
{
    return port_far_end(&snapshot->ports[port]) != NO_INDEX &&
           snapshot_leading_end(snapshot, port) == port;
}

struct usage_sum usage_sum_new(void)
{
    return (struct usage_sum){usage_nothing};
}

static void add_to_mean(double *mean, double *weight, double share, double capacity)
{
    if (isnan(share * capacity))
        return;
    *mean = (either(*mean, 0) * *weight + share * capacity) / (*weight + capacity);
    *weight += capacity;
}

void usage_sum_add(struct usage_sum *sum, const struct usage *usage)
{
    struct usage *total = &sum->total;
    sum->count++;
    total->capacity = add_known(total->capacity, usage->capacity);
    total->transmit = add_known(total->transmit, usage->transmit);
    total->receive = add_known(total->receive, usage->receive);
    add_to_mean(&total->transmit_share, &sum->transmit_weight, usage->transmit_share,
                usage->capacity);
    add_to_mean(&total->receive_share, &sum->receive_weight, usage->receive_share, usage->capacity);
    total->peak_share = fmax(total->peak_share, usage->peak_share);
    total->wait_ticks_per_second =
        add_known(total->wait_ticks_per_second, usage->wait_ticks_per_second);
    total->congestion = fmax(total->congestion, usage->congestion);
    total->errors = add_known(total->errors, usage->errors);
    total->flaps = add_known(total->flaps, usage->flaps);
    total->down_seconds += usage->down_seconds;
    total->incomplete |= usage->incomplete;
}
