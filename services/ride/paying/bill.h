/* A payment as it is stored, with its ride and the people whom it concerns. Its text lives in the arena that
 * it was read into. */
#pragma once

#include "common/auth/auth.h"
#include "common/clients/postgres/db.h"
#include "domain/money/payment.h"
#include "services/ride/store/rides.h"

enum charge_kind { CHARGE_NONE, CHARGE_TIP, CHARGE_FURTHER };
/* As they are stored. It starts with "", and ends at NULL. */
extern const char *const charge_kind_names[];

struct bill {
    char *id; /* The ride's, or else the charge's. */
    struct ride ride;
    struct {
        enum charge_kind kind; /* None for the ride's own bill. */
        int64_t number;
        char *operator_id, *note;
    } charge;
    struct payment payment;
    int64_t receipt_number;
    bool has_lost_payments; /* See lost.h. */

    /* What is on file now. "" for what is not. */
    char *rider_name, *stripe_customer_id, *stripe_payment_method_id, *stripe_account_id;

    struct {
        int64_t version, event_count;
        size_t finished_steps; /* These never change again, and their postings are in the ledger. */
        struct payment_summary summary;
    } stored;
};

struct bills {
    struct bill *items; /* Newest ride first. */
    size_t count;
};

/* For the first `count` of the rows, whose `ride_id` can also be a charge's. It leaves out rides with nothing
 * to pay. */
MUST_USE enum err bills_load(struct db *db, const Rows *rides, int count, struct arena *arena,
                             struct bills *out);
/* The tips and further charges of these bills' rides. */
MUST_USE enum err bills_load_charges(struct db *db, struct bills of, struct arena *arena, struct bills *out);
/* The ride's bill if `charge_id` is "". Fails for a ride that the caller may not see, or that has nothing to
 * pay. */
MUST_USE enum err bill_load_for(struct db *db, const struct identity *caller, const char *ride_id,
                                const char *charge_id, struct arena *arena, struct bill **out);
/* Records that what the bill holds now is what PostgreSQL holds. */
void bill_note_stored(struct bill *bill, int64_t version, int64_t event_count);
