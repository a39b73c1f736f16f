-- The entries that the last claim's lanes have now, and any before them that may be wrong, with what they should be.
{live_claims}, {front},
reviewed AS MATERIALIZED (SELECT kind, priority, queue, job_id FROM front WHERE NOT gives AND queue <> ''),
{right_entries}
