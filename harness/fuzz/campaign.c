#include "harness/fuzz/campaign.h"

#include <math.h>

#include "base/clock.h"
#include "harness/case/encoding.h"
#include "harness/fuzz/source.h"

double campaign_deadline(const Campaign *campaign) {
    return campaign->started + campaign->seconds;
}

static void describe_tally(const Tally *tally, Text *out) {
    text_format(out, "%zu programs, %zu %s", tally->tried, tally->findings,
                tally->findings == 1 ? "finding" : "findings");
}

/* By whichever limit is nearer. */
static void show_progress(Campaign *campaign) {
    double by_time = (clock_seconds() - campaign->started) / campaign->seconds;
    double by_count = (double)campaign->programs_made / (double)campaign->most_programs;
    Text doing = {0};
    describe_tally(&campaign->tally, &doing);
    progress_show(&campaign->progress, (size_t)(100 * fmin(1, fmax(by_time, by_count))), 100,
                  doing.bytes);
    text_free(&doing);
}

static bool is_over(const Campaign *campaign) {
    return campaign->failure.message[0] || campaign->programs_made >= campaign->most_programs ||
           clock_seconds() >= campaign_deadline(campaign);
}

/* Every shard makes every program, since each depends on those before it. */
Program *campaign_next(Campaign *campaign) {
    Program *program = NULL;
    pthread_mutex_lock(&campaign->lock);
    while (!program && !is_over(campaign)) {
        program = generator_next(&campaign->generator);
        size_t left = campaign->most_programs - campaign->programs_made;
        if (left < MOST_PARTS) {
            program_keep_parts(program, (1U << left) - 1);
        }
        campaign->programs_made += (size_t)parts_count(program_parts(program));
        if (campaign->batches_made++ % (size_t)campaign->shard_count != (size_t)campaign->shard) {
            free(program);
            program = NULL;
        }
    }
    pthread_mutex_unlock(&campaign->lock);
    return program;
}

void campaign_count(Campaign *campaign, Tally more) {
    pthread_mutex_lock(&campaign->lock);
    campaign->tally.tried += more.tried;
    campaign->tally.findings += more.findings;
    campaign->tally.refused += more.refused;
    campaign->tally.unstable += more.unstable;
    campaign->tally.fleeting += more.fleeting;
    campaign->tally.upstream += more.upstream;
    campaign->tally.familiar += more.familiar;
    show_progress(campaign);
    pthread_mutex_unlock(&campaign->lock);
}

bool campaign_claim(Campaign *campaign, const char *name) {
    pthread_mutex_lock(&campaign->lock);
    bool is_free = !map_get_string(&campaign->claimed, name);
    map_put_string(&campaign->claimed, name, campaign);
    campaign->tally.repeats += !is_free;
    pthread_mutex_unlock(&campaign->lock);
    return is_free;
}

bool campaign_has_claim(Campaign *campaign, const char *name) {
    pthread_mutex_lock(&campaign->lock);
    bool is_claimed = map_get_string(&campaign->claimed, name);
    pthread_mutex_unlock(&campaign->lock);
    return is_claimed;
}

void campaign_give_up(Campaign *campaign, const char *name) {
    pthread_mutex_lock(&campaign->lock);
    map_put_string(&campaign->claimed, name, NULL);
    pthread_mutex_unlock(&campaign->lock);
}

void campaign_fail(Campaign *campaign, const Error *error) {
    pthread_mutex_lock(&campaign->lock);
    if (!campaign->failure.message[0]) {
        campaign->failure = *error;
    }
    pthread_mutex_unlock(&campaign->lock);
}

static void print_failure(Campaign *campaign, const char *label, const Culprit *culprit,
                          Provenance provenance) {
    Text source = {0};
    Text report = {0};
    source_of_function(&culprit->program, SHAKE_NONE, &source);
    text_format(&report, "%s: ", label);
    catch_describe(culprit, provenance, &report);
    text_append_char(&report, '\n');
    text_append_indented(&report, "    ", source.bytes);
    text_append_indented(&report, "    ", culprit->symptom.detail);
    pthread_mutex_lock(&campaign->lock);
    progress_clear(&campaign->progress);
    puts(report.bytes);
    fflush(stdout);
    pthread_mutex_unlock(&campaign->lock);
    text_free(&source);
    text_free(&report);
}

void campaign_report(Campaign *campaign, const Culprit *culprit, Provenance provenance) {
    Error error = {0};
    if (!catch_save(&campaign->catch, culprit, provenance, &error)) {
        campaign_fail(campaign, &error);
    }
    Text path = {0};
    text_format(&path, "%s/cases/%s.yaml", campaign->catch.folder, provenance.name);
    print_failure(campaign, path.bytes, culprit, provenance);
    campaign_count(campaign, (Tally){.findings = 1});
    text_free(&path);
}

void campaign_mention(Campaign *campaign, const Culprit *culprit, Provenance provenance) {
    print_failure(campaign, "did not fail again in a new process", culprit, provenance);
    campaign_count(campaign, (Tally){.fleeting = 1});
}

void campaign_conclude(Campaign *campaign) {
    const Tally *tally = &campaign->tally;
    const struct {
        size_t count;
        const char *why;
    } asides[] = {
        {tally->refused, "that eager refuses"},
        {tally->unstable, "with no one right answer"},
        {tally->fleeting, "that did not fail again in a new process"},
        {tally->upstream, "that fail without this backend too, as --backend aot_eager shows"},
        {tally->familiar, "with right values, and a layout that is wrong as in a finding above"},
        {tally->repeats, "with the cause of a finding above"},
    };
    progress_clear(&campaign->progress);
    for (size_t i = 0; i < COUNT(asides); i++) {
        if (asides[i].count) {
            printf("set aside: %zu %s\n", asides[i].count, asides[i].why);
        }
    }
    Text line = {0};
    describe_tally(tally, &line);
    puts(line.bytes);
    fflush(stdout);
    text_free(&line);
}

void campaign_free(Campaign *campaign) {
    generator_free(&campaign->generator);
    map_free(&campaign->claimed);
}
