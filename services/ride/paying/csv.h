/* Rows as CSV, in pages that join into one file. */
#pragma once

#include "common/clients/postgres/rows.h"
#include "common/rpc/server.h"

enum csv_kind {
    CSV_WORD, /* Flagfall's own, which needs no quotes. */
    CSV_TEXT, /* Someone's, so it is quoted and no spreadsheet takes it for a formula. */
    CSV_NUMBER,
    CSV_MONEY, /* In the row's `currency`. */
    CSV_DATE,  /* Of a time, in the fleet's zone. */
    CSV_TIME,  /* Likewise, with the zone's offset, since one hour of the year comes twice. */
};

struct csv_column {
    const char *name;
    enum csv_kind kind;
    const char *heading; /* NULL for its name. */
};

struct csv_page {
    const struct csv_column *columns; /* They end at one without a name. */
    bool is_first;
    int most;
};

/* Runs the statement, and fills the call's ExportStatementResponse. NULL is an empty cell. If rows are left
 * over, next_page_token is the `page_token` column of the last that it takes. */
MUST_USE enum err reply_with_csv(struct rpc_call *call, const char *sql, const struct parameter *parameters,
                                 struct csv_page page);
