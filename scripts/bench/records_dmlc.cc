/**
 * \file
 * \brief dmlc-core's side of the record benchmarks, with its default settings and its threads.
 */
#include "job.h"

// dmlc/input_split_shuffle.h uses <random> without including it.
#include <random>

#include <dmlc/data.h>
#include <dmlc/input_split_shuffle.h>
#include <dmlc/io.h>
#include <dmlc/recordio.h>

#include <fstream>
#include <memory>
#include <string>
#include <unordered_map>

namespace {

tally read_split(dmlc::InputSplit *created) {
    const std::unique_ptr<dmlc::InputSplit> split(created);
    tally seen{};
    for (dmlc::InputSplit::Blob record{}; split->NextRecord(&record);)
        touch(&seen, record.dptr);
    return seen;
}

tally read_split(const char *file, const char *type, uint32_t shuffle_parts) {
    return read_split(shuffle_parts > 1
                          ? dmlc::InputSplitShuffle::Create(file, 0, 1, type, shuffle_parts, 0)
                          : dmlc::InputSplit::Create(file, 0, 1, type));
}

tally read_text(const char *file, const char *shuffle_parts) {
    return read_split(file, "text", number_in(shuffle_parts));
}

tally read_recordio(const char *file, const char *shuffle_parts) {
    return read_split(file, "recordio", number_in(shuffle_parts));
}

tally read_indexed(const char *file, const char *index) {
    return read_split(dmlc::InputSplit::Create(file, index, 0, 1, "indexed_recordio", true));
}

tally read_file(const char *file, const char * /* unused */) {
    const std::unique_ptr<dmlc::Stream> stream(dmlc::Stream::Create(file, "r"));
    dmlc::RecordIOReader reader(stream.get());
    tally seen{};
    for (std::string record; reader.NextRecord(&record);)
        touch(&seen, record.data());
    return seen;
}

tally write_file(const char *file, const char *record_size) {
    const std::unique_ptr<dmlc::Stream> stream(dmlc::Stream::Create(file, "w"));
    dmlc::RecordIOWriter writer(stream.get());
    const std::string record(number_in(record_size), '\0');
    tally seen{};
    for (; seen.count < WRITTEN_BYTES / record.size(); seen.count++)
        writer.WriteRecord(record);
    return seen;
}

/** dmlc-core has no index with keys; this is what MXNet does around its reader. */
tally read_by_key(const char *file, const char *index) {
    std::unordered_map<uint64_t, size_t> offsets;
    std::ifstream text(index);
    for (uint64_t key = 0; text >> key;)
        text >> offsets[key];
    const std::unique_ptr<dmlc::SeekStream> stream(dmlc::SeekStream::CreateForRead(file));
    dmlc::RecordIOReader reader(stream.get());
    tally seen{};
    std::string record;
    for (size_t i = 0; i < offsets.size(); i++) {
        reader.Seek(offsets.at(scattered(i, offsets.size())));
        if (reader.NextRecord(&record)) touch(&seen, record.data());
    }
    return seen;
}

/** The parser's blocks are taken as they come: no copy into batches is charged to it. */
tally read_csv(const char *file, const char * /* columns */) {
    const std::unique_ptr<dmlc::Parser<uint32_t>> parser(
        dmlc::Parser<uint32_t>::Create(file, 0, 1, "csv"));
    tally seen{};
    while (parser->Next()) {
        const dmlc::RowBlock<uint32_t> &rows = parser->Value();
        for (size_t row = 0; row < rows.size; row++, seen.count++)
            seen.sum += static_cast<uint64_t>(rows.value[rows.offset[row]]);
    }
    return seen;
}

} // namespace

int main(int argc, char **argv) {
    static const job jobs[] = {{"text", read_text},       {"recordio", read_recordio},
                               {"indexed", read_indexed}, {"keys", read_by_key},
                               {"csv", read_csv},         {"reader", read_file},
                               {"writer", write_file}};
    return run_job(jobs, sizeof jobs / sizeof *jobs, argc, argv);
}
