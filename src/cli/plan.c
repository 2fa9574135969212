/**
 * \file
 * \brief `plan`: how many records and steps each worker of a job would get.
 *
 * Parts are cut by bytes and not by records. Where records differ in size, workers get different
 * numbers of steps, and a job that exchanges gradients at each step then waits for ever.
 */
#include "cli.h"

/** What one worker gets. */
typedef struct share {
    uint64_t records; /**< How many records. */
    uint64_t bytes;   /**< Their sizes together. */
} share;

static mxr_status measure_share(cli_job *job, mxr_input_split *split, share *measured) {
    mxr_blob record;
    mxr_status status;
    while ((status = read_split(job, split, &record)) == MXR_OK) {
        measured->records++;
        measured->bytes += record.size;
    }
    return status == MXR_END ? MXR_OK : status;
}

static mxr_status plan(cli_job *job, mxr_input_split *split) {
    uint32_t parts = (uint32_t)job->value[OPTION_PARTS];
    uint64_t batch = job->text[OPTION_BATCH_SIZE] ? (uint64_t)job->value[OPTION_BATCH_SIZE] : 1;
    uint64_t records = 0, fewest = UINT64_MAX, most = 0;
    progress_start("reading", mxr_input_split_total_size(split));

    const char *unit = mxr_input_split_type(split) == MXR_SPLIT_TEXT ? "lines" : "records";
    say(job, "%6s %12s %12s %15s", "part", unit, "steps", "bytes");
    begin_list(job, "parts");
    for (uint32_t part = 0; part < parts; part++) {
        share got = {0};
        TRY(mxr_input_split_reset_partition(split, part, parts, &job->error));
        TRY(measure_share(job, split, &got));
        uint64_t steps = (got.records + batch - 1) / batch;
        records += got.records;
        if (steps < fewest) fewest = steps;
        if (steps > most) most = steps;
        say(job, "%6" PRIu32 " %12" PRIu64 " %12" PRIu64 " %15" PRIu64, part, got.records, steps,
            got.bytes);
        begin_item(job);
        set_count(job, "part", part);
        set_count(job, "records", got.records);
        set_count(job, "steps", steps);
        set_count(job, "bytes", got.bytes);
        end_item();
    }

    set_count(job, "records", records);
    set_count(job, "min_steps", fewest);
    set_count(job, "max_steps", most);
    set_flag(job, "even", fewest == most);
    if (fewest == most)
        say(job, "even: every worker takes %" PRIu64 " step%s", most, plural(most));
    else
        say(job,
            "uneven: %" PRIu64 " to %" PRIu64 " steps; workers that meet at every step will hang",
            fewest, most);
    return MXR_OK;
}

mxr_status run_plan(cli_job *job) {
    mxr_input_split *split;
    TRY(open_split(job, &split));
    mxr_status status = plan(job, split);
    mxr_input_split_destroy(split);
    return status;
}
