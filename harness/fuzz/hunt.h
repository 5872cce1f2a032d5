/* One thread's share of a campaign: it tries programs, and follows each failure to a finding. */
#pragma once

#include "harness/fuzz/campaign.h"

/* Returns when the campaign is over, or the examiner has stopped. */
void hunt(Campaign *campaign, Examiner *examiner);
