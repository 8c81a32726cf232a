#include "cli/trips/arrow.h"

#include <algorithm>
#include <arrow/array.h>
#include <arrow/compute/cast.h>
#include <arrow/csv/parser.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/utf8.h>
#include <numeric>
#include <parquet/arrow/reader.h>
#include <stdexcept>

struct parquet_file {
    std::unique_ptr<parquet::arrow::FileReader> reader;
    std::shared_ptr<parquet::FileMetaData> metadata;
};

namespace {

using text_column = std::shared_ptr<arrow::StringArray>;

enum err unreadable(const std::exception &error) {
    return FAIL(ERR_INVALID, "BAD_TRIP_FILE", "cannot be read as Parquet: %s", error.what());
}

template <typename T> T value_of(arrow::Result<T> &&result) {
    if (!result.ok()) {
        throw std::runtime_error(result.status().message());
    }
    return std::move(result).ValueUnsafe();
}

text_column as_text(std::shared_ptr<arrow::Array> column) {
    const auto lossy = arrow::compute::CastOptions::Unsafe();
    if (column->type_id() == arrow::Type::TIMESTAMP) { // Without its zone, it needs no zone database.
        column = value_of(arrow::compute::Cast(*column, arrow::timestamp(arrow::TimeUnit::MILLI), lossy));
    } else if (column->type_id() == arrow::Type::DURATION) {
        column = value_of(arrow::compute::Cast(*column, arrow::duration(arrow::TimeUnit::SECOND), lossy));
    }
    return std::static_pointer_cast<arrow::StringArray>(
        value_of(arrow::compute::Cast(*column, arrow::utf8(), lossy)));
}

void add_leaves(const std::shared_ptr<arrow::Array> &column, std::vector<text_column> &leaves) {
    if (column->type_id() != arrow::Type::STRUCT) {
        leaves.push_back(as_text(column));
        return;
    }
    for (const auto &member : value_of(static_cast<const arrow::StructArray &>(*column).Flatten())) {
        add_leaves(member, leaves);
    }
}

// The batch holds the file's columns `loaded`. One that is not among them comes back null.
std::vector<text_column> pick(const arrow::RecordBatch &batch, const std::vector<int> &loaded,
                              const std::vector<int> &wanted) {
    std::vector<text_column> leaves;
    for (const auto &column : batch.columns()) {
        add_leaves(column, leaves);
    }
    std::vector<text_column> picked;
    for (int column : wanted) {
        auto found = std::ranges::find(loaded, column);
        picked.push_back(found == loaded.end() ? nullptr : leaves.at(found - loaded.begin()));
    }
    return picked;
}

std::vector<int> columns_to_load(const parquet_file &file, const std::vector<int> &wanted) {
    std::vector<int> loaded;
    for (int column = 0; column < file.metadata->num_columns(); column++) {
        if (std::ranges::count(wanted, column) > 0) {
            loaded.push_back(column);
        }
    }
    return loaded;
}

} // namespace

size_t arrow_mark_size(const char *text, size_t size) {
    const auto *bytes = reinterpret_cast<const uint8_t *>(text);
    return arrow::util::SkipUTF8BOM(bytes, static_cast<int64_t>(size)).ValueOr(bytes) - bytes;
}

// A record at a time, because Arrow's table reader wants every row as wide as the first and knows no lines.
size_t arrow_split_record(const char *text, size_t size, bool is_last, char separator, GPtrArray *cells) {
    auto options = arrow::csv::ParseOptions::Defaults();
    options.delimiter = separator;
    options.ignore_empty_lines = false;
    arrow::csv::BlockParser parser(options, /*num_cols=*/-1, /*first_row=*/-1, /*max_num_rows=*/1);
    std::string_view view(text, size);
    uint32_t used = 0;
    g_ptr_array_set_size(cells, 0);
    if (!(is_last ? parser.ParseFinal(view, &used) : parser.Parse(view, &used)).ok() ||
        parser.num_rows() == 0) {
        return 0;
    }
    auto keep = [cells](const uint8_t *cell, uint32_t cell_size, bool) {
        g_ptr_array_add(cells, g_strndup(reinterpret_cast<const char *>(cell), cell_size));
        return arrow::Status::OK();
    };
    return parser.VisitLastRow(keep).ok() ? used : 0;
}

enum err parquet_file_open(const char *bytes, size_t size, parquet_file **out) {
    try {
        auto buffer = std::make_shared<arrow::Buffer>(std::string_view(bytes, size));
        auto reader = value_of(parquet::arrow::OpenFile(std::make_shared<arrow::io::BufferReader>(buffer),
                                                        arrow::default_memory_pool()));
        auto metadata = reader->parquet_reader()->metadata();
        *out = new parquet_file{std::move(reader), std::move(metadata)};
        return ERR_OK;
    } catch (const std::exception &error) {
        return unreadable(error);
    }
}

void parquet_file_free(parquet_file *file) {
    delete file;
}

GPtrArray *parquet_file_names(const parquet_file *file) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (int column = 0; column < file->metadata->num_columns(); column++) {
        std::string name = file->metadata->schema()->Column(column)->path()->ToDotString();
        g_ptr_array_add(names, g_strdup(name.c_str()));
    }
    return names;
}

int64_t parquet_file_row_count(const parquet_file *file) {
    return file->metadata->num_rows();
}

enum err parquet_file_read(parquet_file *file, const int *columns, size_t count, void *context,
                           enum err (*on_row)(void *context, const char *const *cells)) {
    try {
        const std::vector<int> wanted(columns, columns + count);
        const std::vector<int> loaded = columns_to_load(*file, wanted);
        std::vector<int> groups(file->metadata->num_row_groups());
        std::iota(groups.begin(), groups.end(), 0);
        auto batches = value_of(file->reader->GetRecordBatchReader(groups, loaded));

        std::vector<std::string> texts(count);
        std::vector<const char *> cells(count);
        while (auto batch = value_of(batches->Next())) {
            const std::vector<text_column> picked = pick(*batch, loaded, wanted);
            for (int64_t row = 0; row < batch->num_rows(); row++) {
                for (size_t i = 0; i < count; i++) {
                    texts[i] = picked[i] && picked[i]->IsValid(row) ? picked[i]->GetView(row) : "";
                    cells[i] = texts[i].c_str();
                }
                TRY(on_row(context, cells.data()));
            }
        }
        return ERR_OK;
    } catch (const std::exception &error) {
        return unreadable(error);
    }
}
