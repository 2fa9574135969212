/**
 * \file
 * \brief The options, as one table from which both the parser and the help are made.
 *
 * An option means the same in every command that takes it. A choice's value is its position in the
 * list, so choices are listed in the order of the enum that they stand for. An absent option has
 * the value 0; a command that needs another default tests whether it was given.
 */
#include "cli.h"

#include <errno.h>
#include <getopt.h>
#include <mxref/image_codec.h>
#include <stdlib.h>
#include <string.h>

/**
 * An option. One with a `max` takes a number, one whose `argument` has a `|` takes a choice, and
 * one whose `argument` is `SHARE` takes a share.
 */
typedef struct option_spec {
    const char *name;     /**< Without its dashes. */
    const char *argument; /**< As the help shows it; NULL for a flag. */
    const char *help;     /**< What it does. */
    char letter;          /**< Its short form, or 0. */
    int64_t min;          /**< The least number. */
    int64_t max;          /**< The greatest. */
} option_spec;

static const option_spec specs[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "OUT", "where to write", .letter = 'o'},
    [OPTION_FORCE] = {"force", NULL, "replace an output that exists", .letter = 'f'},
    [OPTION_ROOT] = {"root", "FOLDER", .help = "where the list's paths start (its own folder)"},
    [OPTION_KEYS] = {"keys", "position|id",
                     .help = "ignore or use header ids (used where they fit)"},
    [OPTION_KEEP_DOUBTFUL] = {"keep-doubtful", .help = "also copy what may be cut or altered"},
    [OPTION_BY_CLASS] = {"by-class", .help = "a folder for each class, as ImageFolder reads"},
    [OPTION_DECODE] = {"decode", .help = "also decode every JPEG and PNG"},
    [OPTION_VAL_SHARE] = {"val-share", "SHARE", .help = "hold out 0.1, or 10%, of each class"},
    [OPTION_RESIZE] = {"resize", "N", "make the shorter side N pixels, as a new JPEG", .min = 1,
                       .max = MXR_IMAGE_MAX_SIDE},
    [OPTION_QUALITY] = {"quality", "N", "encode each image as a new JPEG of this quality (95)",
                        .min = 1, .max = 100},
    [OPTION_LAYOUT] = {"layout", "image|insightface", .help = "add a face set's metadata (image)"},
    [OPTION_THREADS] = {"threads", "N", "how many images to work on at once (all cores)", .min = 1,
                        .max = CLI_MAX_THREADS},
    [OPTION_CLASSES] = {"classes", "LIST", .help = "only these classes, such as 0-9,12"},
    [OPTION_SHARE] = {"share", "SHARE", .help = "only 0.1, or 10%, of each class"},
    [OPTION_REST] = {"rest", .help = "all that --share would leave out"},
    [OPTION_LABELS] = {"labels", "keep|renumber",
                       .help = "the classes (keep; renumber to merge faces)"},
    [OPTION_TYPE] = {"type", "text|recordio", .help = "what a record is (as the first file looks)"},
    [OPTION_RECURSE] = {"recurse", .help = "read the folders inside a folder too"},
    [OPTION_PARTS] = {"parts", "N", "the number of workers", .min = 1, .max = CLI_MAX_PARTS},
    [OPTION_PART] = {"part", "K", "which of them, from 0", .max = UINT32_MAX},
    [OPTION_BATCH_SIZE] = {"batch-size", "N", "count steps of N records", .min = 1,
                           .max = UINT32_MAX},
    [OPTION_HEADER_LINES] = {"header-lines", "N", "skip N lines of each CSV file (as they look)",
                             .max = UINT32_MAX},
    [OPTION_SHUFFLE] = {"shuffle", .help = "shuffle the records (by 64 pieces, or by --index)"},
    [OPTION_SHUFFLE_PARTS] = {"shuffle-parts", "N", "shuffle N pieces of each part", .min = 1,
                              .max = MXR_SHUFFLE_MAX_PARTS},
    [OPTION_SEED] = {"seed", "N", "the seed of the shuffle (0)", .min = INT64_MIN,
                     .max = INT64_MAX},
    [OPTION_EPOCH] = {"epoch", "N", "the order after N rewinds (0)", .max = CLI_MAX_EPOCH},
    [OPTION_STDLIB] = {"stdlib", "libstdc++-11|libstdc++-7|libc++|libstdc++-4",
                       .help = "whose shuffle to reproduce (libstdc++-11)"},
    [OPTION_KEY] = {"key", "KEY", "only the record with this key in the index", .min = INT64_MIN,
                    .max = INT64_MAX},
    [OPTION_FORMAT] = {"format", "lines|raw|hex|recordio",
                       .help = "how to print records (lines; raw with --key)"},
    [OPTION_INDEX] = {"index", "FILE", .help = "use this index"},
    [OPTION_NO_INDEX] = {"no-index", .help = "ignore the index beside the file"},
    [OPTION_JOIN] = {"join", "dmlc|aws", .help = "the dialect of multi-part records (dmlc)"},
    [OPTION_JSON] = {"json", .help = "print JSON"},
    [OPTION_HELP] = {"help", NULL, "print this help", .letter = 'h'},
};

/** getopt_long() reports a long option as its number plus this, which no letter reaches. */
#define LONG_FORM 256

static bool takes(const cli_command *command, int option) {
    return (command->options | TAKES(JSON) | TAKES(HELP)) >> option & 1;
}

static mxr_status parse_number(const option_spec *spec, const char *text, int64_t *value,
                               mxr_error *error) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (!*end && !errno && *value >= spec->min && *value <= spec->max) return MXR_OK;
    return fail(error, MXR_INVALID_ARGUMENT,
                "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", spec->name,
                spec->min, spec->max, text);
}

/**
 * \brief Reads a share such as `0.1` or `10%`, above 0 and below 1, and scales it by #CLI_WHOLE.
 */
static mxr_status parse_share(const option_spec *spec, const char *text, int64_t *value,
                              mxr_error *error) {
    char *end;
    double share = strtod(text, &end);
    if (*end == '%') share /= 100;
    if (share > 0 && share < 1 && (!*end || strcmp(end, "%") == 0)) {
        *value = (int64_t)(share * CLI_WHOLE + 0.5);
        return MXR_OK;
    }
    return fail(error, MXR_INVALID_ARGUMENT,
                "--%s takes a share between 0 and 1, such as 0.1 or 10%%, not '%s'", spec->name,
                text);
}

/** \brief Finds a word among the choices that the help shows, and gives its position. */
static mxr_status parse_choice(const option_spec *spec, const char *text, int64_t *value,
                               mxr_error *error) {
    const char *choice = spec->argument;
    for (*value = 0;; ++*value) {
        size_t length = strcspn(choice, "|");
        if (strlen(text) == length && memcmp(text, choice, length) == 0) return MXR_OK;
        if (!choice[length]) break;
        choice += length + 1;
    }
    return fail(error, MXR_INVALID_ARGUMENT, "--%s takes %s, not '%s'", spec->name, spec->argument,
                text);
}

/** \brief Puts an option into the job: its text, and the value that its kind makes of the text. */
static mxr_status store(const cli_command *command, int option, const char *text, cli_job *job) {
    const option_spec *spec = &specs[option];
    if (!takes(command, option))
        return fail(&job->error, MXR_INVALID_ARGUMENT, "%s does not take --%s", command->name,
                    spec->name);
    job->text[option] = spec->argument ? text : "";
    if (!spec->argument) return MXR_OK;
    if (!*text) return fail(&job->error, MXR_INVALID_ARGUMENT, "--%s is empty", spec->name);
    if (spec->max) return parse_number(spec, text, &job->value[option], &job->error);
    if (strcmp(spec->argument, "SHARE") == 0)
        return parse_share(spec, text, &job->value[option], &job->error);
    if (!strchr(spec->argument, '|')) return MXR_OK;
    return parse_choice(spec, text, &job->value[option], &job->error);
}

/** Acts on one answer of getopt_long(), which has just passed the argument `word`. */
static mxr_status take(const cli_command *command, int code, const char *word, cli_job *job) {
    for (int option = 0; option < OPTION_COUNT; option++)
        if (code == LONG_FORM + option || code == specs[option].letter)
            return store(command, option, optarg, job);
    if (code == ':') return fail(&job->error, MXR_INVALID_ARGUMENT, "%s needs a value", word);
    if (optopt && optopt < LONG_FORM)
        return fail(&job->error, MXR_INVALID_ARGUMENT, "there is no option '-%c'", optopt);
    return fail(&job->error, MXR_INVALID_ARGUMENT, "there is no option '%s'", word);
}

/** Parsing goes on after a mistake, so that `--help` and `--json` count wherever they stand. */
mxr_status parse_options(const cli_command *command, int argc, char **argv, cli_job *job) {
    struct option table[OPTION_COUNT + 1] = {{0}};
    for (int option = 0; option < OPTION_COUNT; option++)
        table[option] = (struct option){specs[option].name,
                                        specs[option].argument ? required_argument : no_argument,
                                        NULL, LONG_FORM + option};

    bool mistaken = false;
    for (int code; (code = getopt_long(argc, argv, ":o:fh", table, NULL)) != -1;)
        mistaken |= take(command, code, argv[optind - 1], job) != MXR_OK;
    if (mistaken) return MXR_INVALID_ARGUMENT;

    job->inputs = argv + optind;
    job->num_inputs = argc - optind;
    bool complete = job->num_inputs == 1 || (job->num_inputs && strstr(command->operands, "..."));
    for (int option = 0; option < OPTION_COUNT; option++)
        if (command->required >> option & 1 && !job->text[option]) complete = false;
    if (!complete)
        return fail(&job->error, MXR_INVALID_ARGUMENT, "usage: mxref %s %s", command->name,
                    command->operands);
    job->input = argv[optind];
    return MXR_OK;
}

/** The words of help stand in one column; an option that reaches into it gets a line of its own. */
void print_command_help(const cli_command *command) {
    enum {
        HELP_COLUMN = 28
    };
    printf("Usage: mxref %s %s [OPTION]...\n%s.\n\nOptions, with defaults in brackets:\n",
           command->name, command->operands, command->summary);
    for (int option = 0; option < OPTION_COUNT; option++) {
        const option_spec *spec = &specs[option];
        if (!takes(command, option)) continue;
        int column = spec->letter ? printf("  -%c, ", spec->letter) : printf("      ");
        column += printf("--%s", spec->name);
        if (spec->argument) column += printf(" %s", spec->argument);
        if (column >= HELP_COLUMN) {
            putchar('\n');
            column = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - column, "", spec->help);
    }
}
