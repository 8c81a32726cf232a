#include "services/trail-writer/trail_file.h"

#include <arrow/io/memory.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/column_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <span>

namespace {

using namespace parquet;

constexpr size_t row_group_points = 128 * 1024;
constexpr const char *format_key = "flagfall.trail_format";
constexpr const char *horizon_key = "flagfall.horizon_unix_ms";
constexpr const char *newest_key = "flagfall.newest_unix_ms";

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of Parquet's shared pointers.
std::shared_ptr<schema::GroupNode> trail_schema() {
    auto column = [](const char *name, const std::shared_ptr<const LogicalType> &logical, Type::type type) {
        return schema::PrimitiveNode::Make(name, Repetition::REQUIRED, logical, type);
    };
    schema::NodeVector columns = {
        column("ride_id", LogicalType::String(), Type::BYTE_ARRAY),
        column("time", LogicalType::Timestamp(true, LogicalType::TimeUnit::MILLIS), Type::INT64),
        column("latitude", LogicalType::None(), Type::DOUBLE),
        column("longitude", LogicalType::None(), Type::DOUBLE),
    };
    return std::static_pointer_cast<schema::GroupNode>(
        schema::GroupNode::Make("trail", Repetition::REQUIRED, columns));
}
// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)

// Sorted ids share their beginnings, and nearby coordinates their high bytes.
std::shared_ptr<WriterProperties> trail_properties() {
    return WriterProperties::Builder()
        .compression(Compression::ZSTD)
        ->disable_dictionary()
        ->encoding("ride_id", Encoding::DELTA_BYTE_ARRAY)
        ->encoding("time", Encoding::DELTA_BINARY_PACKED)
        ->encoding("latitude", Encoding::BYTE_STREAM_SPLIT)
        ->encoding("longitude", Encoding::BYTE_STREAM_SPLIT)
        ->set_sorting_columns({{0, false, false}, {1, false, false}})
        ->enable_page_checksum()
        ->build();
}

template <class Physical>
void write_column(RowGroupWriter &group, std::span<const trail_point> points, auto value_of) {
    std::vector<typename Physical::c_type> values(points.size());
    std::ranges::transform(points, values.begin(), value_of);
    static_cast<TypedColumnWriter<Physical> *>(group.NextColumn())
        ->WriteBatch(std::ssize(values), nullptr, nullptr, values.data());
}

void write_group(RowGroupWriter &group, std::span<const trail_point> points) {
    write_column<ByteArrayType>(group, points, [](auto &point) { return ByteArray(point.ride_id); });
    write_column<Int64Type>(group, points, [](auto &point) { return point.unix_ms; });
    write_column<DoubleType>(group, points, [](auto &point) { return point.position.lat_deg; });
    write_column<DoubleType>(group, points, [](auto &point) { return point.position.lng_deg; });
}

template <class Physical>
void read_column(RowGroupReader &group, const char *name, std::span<trail_point> points, auto store) {
    auto reader = std::dynamic_pointer_cast<TypedColumnReader<Physical>>(
        group.Column(group.metadata()->schema()->ColumnIndex(name)));
    std::vector<typename Physical::c_type> values(points.size());
    for (int64_t count = 0; !points.empty(); points = points.subspan(count)) {
        if (!reader || reader->ReadBatch(std::ssize(points), nullptr, nullptr, values.data(), &count) == 0) {
            throw ParquetException("its column ", name, " is short, or of another type");
        }
        for (int64_t i = 0; i < count; i++) {
            store(points[i], values[i]);
        }
    }
}

void read_group(RowGroupReader &group, GArray *out) {
    std::vector<trail_point> points(group.metadata()->num_rows());
    read_column<ByteArrayType>(group, "ride_id", points, [](auto &point, ByteArray id) {
        std::string_view(id).copy(point.ride_id, sizeof point.ride_id - 1);
    });
    read_column<Int64Type>(group, "time", points, [](auto &point, auto ms) { point.unix_ms = ms; });
    read_column<DoubleType>(group, "latitude", points,
                            [](auto &point, auto deg) { point.position.lat_deg = deg; });
    read_column<DoubleType>(group, "longitude", points,
                            [](auto &point, auto deg) { point.position.lng_deg = deg; });
    g_array_append_vals(out, points.data(), points.size());
}

int64_t footer_number(const FileMetaData &footer, const char *key) {
    const auto &pairs = footer.key_value_metadata();
    if (!pairs || !pairs->Contains(key)) {
        throw ParquetException("its footer lacks ", key);
    }
    return std::stoll(*pairs->Get(key));
}

} // namespace

enum err trail_file_encode(const trail_point *points, size_t count, downsample_progress progress,
                           GBytes **out) {
    try {
        auto footer = ::arrow::key_value_metadata(
            {format_key, horizon_key, newest_key},
            {"1", std::to_string(progress.horizon_ms), std::to_string(progress.newest_ms)});
        auto sink = CreateOutputStream();
        auto writer = ParquetFileWriter::Open(sink, trail_schema(), trail_properties(), footer);
        for (size_t first = 0; first < count; first += row_group_points) {
            write_group(*writer->AppendRowGroup(),
                        {points + first, std::min(count - first, row_group_points)});
        }
        writer->Close();
        PARQUET_ASSIGN_OR_THROW(auto bytes, sink->Finish());
        *out = g_bytes_new(bytes->data(), bytes->size());
        return ERR_OK;
    } catch (const std::exception &error) {
        return FAIL(ERR_INTERNAL, "TRAIL_NOT_ENCODED", "cannot make a Parquet file: %s", error.what());
    }
}

enum err trail_file_decode(GBytes *file, GArray *points, downsample_progress *progress) {
    try {
        size_t size = 0;
        const auto *bytes = static_cast<const uint8_t *>(g_bytes_get_data(file, &size));
        ReaderProperties properties;
        properties.set_page_checksum_verification(true);
        auto source = std::make_shared<::arrow::io::BufferReader>(::arrow::Buffer::Wrap(bytes, size));
        auto reader = ParquetFileReader::Open(source, properties);
        auto footer = reader->metadata();
        downsample_progress found = {footer_number(*footer, horizon_key), footer_number(*footer, newest_key)};
        for (int i = 0; i < footer->num_row_groups(); i++) {
            read_group(*reader->RowGroup(i), points);
        }
        *progress = found;
        return ERR_OK;
    } catch (const std::exception &error) {
        return FAIL(ERR_INVALID, "TRAIL_DAMAGED", "it is not a sound trail file: %s", error.what());
    }
}
