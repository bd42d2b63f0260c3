#include "import/nsight.h"

#include "base/known.h"
#include "base/progress.h"
#include "common/operators/nccl.h"
#include "common/rank.h"
#include "common/text.h"
#include "trace/connection.h"

#include <sqlite3.h>
#include <stdlib.h>

enum {
    ID_BITS = 24, /* a global id has a thread id in its lowest bits, then a process id */
    ID_MASK = (1 << ID_BITS) - 1,
};

/* NVTX_EVENTS.eventType */
enum {
    NVTX_PUSHED_RANGE = 59,
    NVTX_STARTED_RANGE = 60,
    NVTX_DOMAIN_CREATED = 75,
};

struct reader {
    struct foreign_file *file;
    sqlite3 *db;
    const char *path;
    struct error *err;
    sqlite3_stmt *row;
    sqlite3_stmt *string_query;
    struct key_table strings, processes, domains;
    struct key_table size_offsets; /* by NVTX domain and schema: 1 + that of a message's size */
    struct key_table gpus;         /* by Nsight's id */
    struct key_table ordinals;     /* the same by pid and CUDA's ordinal, and by that alone */
    struct progress progress;
    int64_t row_count;
    int64_t unix_offset_ns;
    const char *host;
    char *command;
    int64_t rank;         /* that a launcher gave to nsys; may be UNKNOWN */
    size_t rank_variable; /* its index in rank_variables */
};

static bool has_column(const struct reader *reader, const char *table, const char *column)
{
    return sqlite3_table_column_metadata(reader->db, "main", table, column, NULL, NULL, NULL, NULL,
                                         NULL) == SQLITE_OK;
}

/* Calls `read` for each row, with the columns in this order. They are separated by spaces. */
static void table_read(struct reader *reader, const char *table, const char *columns,
                       void (*read)(struct reader *))
{
    if (error_is_set(reader->err) || !has_column(reader, table, NULL))
        return;
    char *sql, *names = memory_text(columns), *rest = names;
    FILE *stream = memory_stream_open(&sql);
    for (const char *name; (name = strsep(&rest, " "));)
        fprintf(stream, has_column(reader, table, name) ? "%s \"%s\"" : "%s NULL AS \"%s\"",
                name == names ? "SELECT" : ",", name);
    fprintf(stream, " FROM %s", table);
    memory_stream_close(stream);

    int result = sqlite3_prepare_v2(reader->db, sql, -1, &reader->row, NULL);
    while (reader->row && !error_is_set(reader->err) &&
           (result = sqlite3_step(reader->row)) == SQLITE_ROW) {
        read(reader);
        progress_update(&reader->progress, ++reader->row_count);
    }
    if (result != SQLITE_DONE)
        connection_explain(reader->db, reader->path, reader->err);
    sqlite3_finalize(reader->row);
    free(sql);
    free(names);
}

static int64_t integer_at(const struct reader *reader, int column)
{
    return sqlite3_column_type(reader->row, column) == SQLITE_NULL
               ? UNKNOWN
               : sqlite3_column_int64(reader->row, column);
}

/* 0 unless it is a number up to `limit`. */
static int64_t amount_at(const struct reader *reader, int column, int64_t limit)
{
    int64_t number = integer_at(reader, column);
    return number > 0 && number <= limit ? number : 0;
}

static uint32_t count_at(const struct reader *reader, int column)
{
    return (uint32_t)amount_at(reader, column, UINT32_MAX);
}

static const char *text_of(struct reader *reader, sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? foreign_intern(reader->file, text, MAX_NAME_BYTES) : NULL;
}

/* The text that the column's id stands for, or NULL. StringIds also holds the program's whole
 * output, so only the texts in use are read. */
static const char *string_at(struct reader *reader, int column)
{
    int64_t id = integer_at(reader, column);
    struct key_entry *entry = key_table_entry(&reader->strings, hash_number(0, (uint64_t)id));
    if (is_known(id) && entry->count++ == 0) {
        sqlite3_bind_int64(reader->string_query, 1, id);
        int result = sqlite3_step(reader->string_query);
        if (result == SQLITE_ROW)
            entry->item = (void *)text_of(reader, reader->string_query, 0);
        else if (result != SQLITE_DONE)
            connection_explain(reader->db, reader->path, reader->err);
        sqlite3_reset(reader->string_query);
    }
    return entry->item;
}

/* Every table's first column is a global id of a process or a thread. */
static uint64_t process_key(const struct reader *reader)
{
    return hash_number(0, (uint64_t)integer_at(reader, 0) >> ID_BITS);
}

static struct foreign_process *process_of(struct reader *reader)
{
    struct key_entry *entry = key_table_entry(&reader->processes, process_key(reader));
    if (!entry->item) {
        struct foreign_process *process = foreign_add_process(reader->file, FOREIGN_NSIGHT);
        process->pid = (int64_t)((uint64_t)integer_at(reader, 0) >> ID_BITS & ID_MASK);
        entry->item = process;
    }
    return entry->item;
}

static uint32_t thread_of(const struct reader *reader, struct foreign_process *process)
{
    uint64_t tid = (uint64_t)integer_at(reader, 0) & ID_MASK;
    return foreign_thread_index(process, tid, (int32_t)tid);
}

#define WORK_COLUMNS "globalPid start end correlationId deviceId contextId streamId "

enum {
    OWN = 7 /* the first column after WORK_COLUMNS */
};

static void record_add(struct reader *reader, struct record record)
{
    record.start_ns = integer_at(reader, 1);
    record.end_ns = integer_at(reader, 2);
    record.correlation_id = count_at(reader, 3);
    record.device = (uint32_t)amount_at(reader, 4, INT32_MAX);
    record.context = count_at(reader, 5);
    record.stream = count_at(reader, 6);
    foreign_add_record(process_of(reader), record);
}

#define KERNEL_COLUMNS                                                                \
    WORK_COLUMNS "gridX gridY gridZ blockX blockY blockZ clusterX clusterY clusterZ " \
                 "dynamicSharedMemory staticSharedMemory localMemoryPerThread "       \
                 "registersPerThread mangledName demangledName shortName"

static void kernel_read(struct reader *reader)
{
    struct record record = {.operation.kind = NODE_KERNEL};
    int column = OWN;
    uint32_t *triples[] = {record.operation.shape.grid, record.operation.shape.block,
                           record.usage.cluster};
    for (size_t i = 0; i < 3 * ARRAY_COUNT(triples); i++)
        triples[i / 3][i % 3] = count_at(reader, column++);
    record.operation.shape.dynamic_shared_bytes = count_at(reader, column++);
    record.usage.static_shared_bytes = count_at(reader, column++);
    record.usage.local_bytes = count_at(reader, column++);
    record.usage.registers = count_at(reader, column++);
    while (!record.symbol && column < sqlite3_column_count(reader->row))
        record.symbol = string_at(reader, column++);
    record_add(reader, record);
}

/* By ENUM_CUDA_MEM_KIND, which counts from 0 where CUPTI counts from 1. */
static enum memory_kind memory_at(const struct reader *reader, int column)
{
    static const enum memory_kind kinds[] = {MEMORY_PAGEABLE, MEMORY_PINNED,  MEMORY_DEVICE,
                                             MEMORY_DEVICE,   MEMORY_MANAGED, MEMORY_DEVICE,
                                             MEMORY_MANAGED};
    uint64_t kind = (uint64_t)integer_at(reader, column);
    return kind < ARRAY_COUNT(kinds) ? kinds[kind] : MEMORY_UNKNOWN;
}

#define COPY_COLUMNS WORK_COLUMNS "bytes copyKind srcKind dstKind"

static void copy_read(struct reader *reader)
{
    /* By ENUM_CUDA_MEMCPY_OPER. Its later kinds are page migrations, which nothing launches. */
    static const enum variant directions[] = {VARIANT_NONE,
                                              VARIANT_HOST_TO_DEVICE,
                                              VARIANT_DEVICE_TO_HOST,
                                              VARIANT_HOST_TO_DEVICE,
                                              VARIANT_DEVICE_TO_HOST,
                                              VARIANT_DEVICE_TO_DEVICE,
                                              VARIANT_DEVICE_TO_DEVICE,
                                              VARIANT_DEVICE_TO_DEVICE,
                                              VARIANT_DEVICE_TO_DEVICE,
                                              VARIANT_HOST_TO_HOST,
                                              VARIANT_PEER_TO_PEER};
    uint32_t kind = count_at(reader, OWN + 1);
    enum memory_kind from = memory_at(reader, OWN + 2), to = memory_at(reader, OWN + 3);
    if (kind < ARRAY_COUNT(directions))
        record_add(reader, (struct record){{NODE_MEMCPY, directions[kind], from < to ? from : to,
                                            .bytes = (uint64_t)amount_at(reader, OWN, INT64_MAX)}});
}

#define MEMSET_COLUMNS WORK_COLUMNS "bytes memKind"

static void memset_read(struct reader *reader)
{
    record_add(reader, (struct record){{NODE_MEMSET, .memory = memory_at(reader, OWN + 1),
                                        .bytes = (uint64_t)amount_at(reader, OWN, INT64_MAX)}});
}

#define REPLAY_COLUMNS WORK_COLUMNS "graphId"

/* By default Nsight times each replay as a whole. */
static void replay_read(struct reader *reader)
{
    record_add(reader, (struct record){{NODE_GRAPH_LAUNCH}, .graph_node = count_at(reader, OWN)});
}

static void event_add(struct reader *reader, struct host_event event)
{
    struct foreign_process *process = process_of(reader);
    event.start_ns = integer_at(reader, 1);
    event.end_ns = event.kind == HOST_MESSAGE_SIZE ? event.start_ns
                                                   : known_or(integer_at(reader, 2), NEVER_NS);
    event.thread = thread_of(reader, process);
    event.name = event.name ? event.name : "";
    foreign_add_event(process, event);
}

#define CALL_COLUMNS "globalTid start end correlationId nameId returnValue"

static void call_read(struct reader *reader)
{
    if (known_or(integer_at(reader, 5), 0) == 0)
        event_add(reader, (struct host_event){.name = string_at(reader, 4),
                                              .correlation_id = count_at(reader, 3),
                                              .kind = HOST_API_CALL});
}

#define ENTRY_COLUMNS "domainId schemaId name offset"

static size_t *size_offset_of(struct reader *reader, uint64_t domain, uint64_t schema)
{
    return &key_table_entry(&reader->size_offsets, hash_number(hash_number(0, domain), schema))
                ->count;
}

static void schema_entry_read(struct reader *reader)
{
    if (nccl_is_size_entry((const char *)sqlite3_column_text(reader->row, 2)))
        *size_offset_of(reader, count_at(reader, 0), (uint64_t)integer_at(reader, 1)) =
            1 + (size_t)count_at(reader, 3);
}

#define NVTX_COLUMNS "globalTid start end eventType domainId text textId binaryData"

/* An export has payloads only with --include-blobs. */
static void message_size_read(struct reader *reader)
{
    struct {
        uint64_t domain, schema, size, offset; /* of the first payload */
    } header;
    const char *blob = sqlite3_column_blob(reader->row, 7);
    size_t blob_bytes = (size_t)sqlite3_column_bytes(reader->row, 7);
    if (blob_bytes < sizeof header)
        return;
    memcpy(&header, blob, sizeof header);
    size_t place = *size_offset_of(reader, header.domain, header.schema);
    struct host_event event = {.kind = HOST_MESSAGE_SIZE};
    if (place == 0 || header.offset > blob_bytes || header.size > blob_bytes - header.offset ||
        place - 1 + sizeof event.message_bytes > header.size)
        return;
    memcpy(&event.message_bytes, blob + header.offset + place - 1, sizeof event.message_bytes);
    if (event.message_bytes > 0)
        event_add(reader, event);
}

static struct domain *domain_of(struct reader *reader)
{
    uint64_t key = hash_number(process_key(reader), count_at(reader, 4));
    struct key_entry *entry = key_table_entry(&reader->domains, key);
    if (!entry->item)
        entry->item = arena_array(&reader->file->arena, 1, sizeof(struct domain));
    return entry->item;
}

static void nvtx_read(struct reader *reader)
{
    int64_t type = integer_at(reader, 3);
    const char *name = text_of(reader, reader->row, 5);
    name = name ? name : string_at(reader, 6);
    if (type == NVTX_DOMAIN_CREATED)
        domain_of(reader)->name = name;
    else if (type == NVTX_PUSHED_RANGE || type == NVTX_STARTED_RANGE)
        event_add(reader, (struct host_event){
                              .name = name,
                              .domain = domain_of(reader),
                              .kind = type == NVTX_PUSHED_RANGE ? HOST_RANGE : HOST_STARTED_RANGE});
    if (type == NVTX_PUSHED_RANGE)
        message_size_read(reader);
}

static void thread_name_read(struct reader *reader)
{
    struct foreign_process *process = process_of(reader);
    uint32_t thread = thread_of(reader, process);
    process->threads[thread].name = string_at(reader, 1);
}

#define GPU_COLUMNS "id name computeMajor computeMinor smCount totalMemory clockRate cuDevice"

static void gpu_read(struct reader *reader)
{
    struct foreign_device *gpu = arena_array(&reader->file->arena, 1, sizeof *gpu);
    gpu->name = text_of(reader, reader->row, 1);
    gpu->facts = (struct device_facts){
        .compute_major = (int32_t)amount_at(reader, 2, INT32_MAX),
        .compute_minor = (int32_t)amount_at(reader, 3, INT32_MAX),
        .multiprocessors = (int32_t)amount_at(reader, 4, INT32_MAX),
        .memory_bytes = (uint64_t)amount_at(reader, 5, INT64_MAX),
        .clock_khz = (int32_t)(amount_at(reader, 6, INT64_C(1000) * INT32_MAX) / 1000),
    };
    key_table_entry(&reader->gpus, hash_number(0, count_at(reader, 0)))->item = gpu;
    uint32_t ordinal = count_at(reader, is_known(integer_at(reader, 7)) ? 7 : 0);
    key_table_entry(&reader->ordinals, hash_number(0, ordinal))->item = gpu;
}

/* CUDA_VISIBLE_DEVICES lets each process number the host's GPUs in its own way. */
static void cuda_device_read(struct reader *reader)
{
    void *gpu = key_table_entry(&reader->gpus, hash_number(0, count_at(reader, 2)))->item;
    uint64_t key = hash_number(hash_number(0, count_at(reader, 0)), count_at(reader, 1));
    key_table_entry(&reader->ordinals, key)->item = gpu;
}

static void devices_add(struct reader *reader, struct foreign_process *process)
{
    struct key_table seen = {0};
    for (size_t i = 0; i < process->record_count; i++) {
        uint32_t id = process->records[i].device;
        if (key_table_entry(&seen, hash_number(0, id))->count++ > 0)
            continue;
        uint64_t key = hash_number(hash_number(0, (uint64_t)process->pid), id);
        const struct foreign_device *gpu = key_table_entry(&reader->ordinals, key)->item;
        gpu = gpu ? gpu : key_table_entry(&reader->ordinals, hash_number(0, id))->item;
        if (!gpu)
            continue;
        struct foreign_device device = *gpu;
        device.facts.id = (int32_t)id;
        APPEND(process->devices, process->device_count, process->device_capacity) = device;
    }
    key_table_free(&seen);
}

static void session_read(struct reader *reader)
{
    reader->unix_offset_ns = integer_at(reader, 0);
}

/* From NAME="value". */
static void variable_read(struct reader *reader, const char *assignment)
{
    for (size_t i = 0; i < reader->rank_variable; i++) {
        size_t length = strlen(rank_variables[i]);
        if (strncmp(assignment, rank_variables[i], length) != 0 || assignment[length] != '=')
            continue;
        const char *value = assignment + length + 1 + (assignment[length + 1] == '"');
        char *end;
        int64_t rank = strtoll(value, &end, 10);
        if (end != value && (!*end || *end == '"') && rank >= 0 && rank <= INT32_MAX) {
            reader->rank = rank;
            reader->rank_variable = i;
        }
    }
}

static void setting_read(struct reader *reader)
{
    static const char argument[] = "PROCESS_0:ARGUMENT_";
    const char *name = (const char *)sqlite3_column_text(reader->row, 0);
    const char *value = (const char *)sqlite3_column_text(reader->row, 1);
    char *old = reader->command;
    if (!name || !value)
        return;
    if (strcmp(name, "Hostname") == 0)
        reader->host = text_of(reader, reader->row, 1);
    else if (strcmp(name, "PROCESS_0:ENVIRONMENT_VARIABLE") == 0)
        variable_read(reader, value);
    else if (strcmp(name, "PROCESS_0:COMMAND") == 0)
        reader->command = memory_text(value);
    else if (old && strlen(old) < MAX_NAME_BYTES && starts_with(name, argument))
        reader->command = memory_format("%s %s", old, value);
    if (old != reader->command)
        free(old);
}

static void tables_read(struct reader *reader)
{
    table_read(reader, "CUPTI_ACTIVITY_KIND_KERNEL", KERNEL_COLUMNS, kernel_read);
    table_read(reader, "CUPTI_ACTIVITY_KIND_MEMCPY", COPY_COLUMNS, copy_read);
    table_read(reader, "CUPTI_ACTIVITY_KIND_MEMSET", MEMSET_COLUMNS, memset_read);
    table_read(reader, "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", REPLAY_COLUMNS, replay_read);
    table_read(reader, "CUPTI_ACTIVITY_KIND_RUNTIME", CALL_COLUMNS, call_read);
    table_read(reader, "NVTX_PAYLOAD_SCHEMA_ENTRIES", ENTRY_COLUMNS, schema_entry_read);
    table_read(reader, "NVTX_EVENTS", NVTX_COLUMNS, nvtx_read);
    table_read(reader, "ThreadNames", "globalTid nameId", thread_name_read);
    table_read(reader, "TARGET_INFO_GPU", GPU_COLUMNS, gpu_read);
    table_read(reader, "TARGET_INFO_CUDA_DEVICE", "pid cudaId gpuId", cuda_device_read);
    table_read(reader, "TARGET_INFO_SESSION_START_TIME", "utcEpochNs", session_read);
    table_read(reader, "TARGET_INFO_SYSTEM_ENV", "name value", setting_read);
    table_read(reader, "META_DATA_CAPTURE", "name value", setting_read);
}

bool nsight_read(struct foreign_file *file, sqlite3 *db, const char *path, struct error *err)
{
    struct reader reader = {file,
                            db,
                            path,
                            err,
                            .unix_offset_ns = UNKNOWN,
                            .rank = UNKNOWN,
                            .rank_variable = RANK_VARIABLE_COUNT};
    if (!has_column(&reader, "StringIds", "value"))
        return error_set(err, "cannot import %s: it is %s", path,
                         has_column(&reader, "execution_rows", NULL)
                             ? "a trace already, which every report reads"
                             : "a SQLite file, but no export of Nsight Systems");
    if (sqlite3_prepare_v2(db, "SELECT value FROM StringIds WHERE id = ?", -1, &reader.string_query,
                           NULL) != SQLITE_OK)
        return connection_explain(db, path, err);

    reader.progress = progress_begin("reading rows", 0);
    tables_read(&reader);
    progress_end(&reader.progress);
    const char *command = reader.command ? arena_text(&file->arena, reader.command) : NULL;
    foreign_keep_gpu_processes(file);
    for (size_t i = 0; i < file->process_count; i++) {
        struct foreign_process *process = file->processes[i];
        process->origin.rank = file->process_count == 1 ? reader.rank : UNKNOWN;
        process->unix_offset_ns = reader.unix_offset_ns;
        process->host = reader.host;
        process->command = command;
        devices_add(&reader, process);
        foreign_sort(process);
    }
    sqlite3_finalize(reader.string_query);
    free(reader.command);
    key_table_free(&reader.strings);
    key_table_free(&reader.processes);
    key_table_free(&reader.domains);
    key_table_free(&reader.size_offsets);
    key_table_free(&reader.gpus);
    key_table_free(&reader.ordinals);
    return !error_is_set(err);
}
