#pragma once

#include "common/runtime/settings.h"

enum { NOTIFY_MAX_FILE_BYTES = 64 * 1024 };

struct notify_settings {
    const char *webhooks_file, *webhook_ca_file;
    int64_t webhook_timeout_ms, webhook_retry_ms, webhook_give_up_ms;
    const char *fcm_credentials_file, *fcm_url;
    const char *sms_account, *sms_token, *sms_from, *sms_url, *sms_when;
    int64_t threads;
};
extern const struct setting notify_setting_rows[];
